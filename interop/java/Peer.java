import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.avro.Protocol;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;

/** Answers one JSON request a line with Avro for Java, so that all tests share one JVM. */
public final class Peer {
  private Peer() {}

  public static void main(String[] args) throws IOException {
    ObjectMapper mapper = new ObjectMapper();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      Map<String, Object> answer;
      try {
        answer = Map.of("result", answer(mapper.readTree(line)));
      } catch (IOException | RuntimeException error) {
        answer = Map.of("error", error.toString());
      }
      out.println(mapper.writeValueAsString(answer));
    }
  }

  private static Object answer(JsonNode request) throws IOException {
    String argument = request.get(1).asText();
    return switch (request.get(0).asText()) {
      case "print" -> new Schema.Parser().parse(argument).toString();
      case "printProtocol" -> Protocol.parse(argument).toString();
      case "fingerprint" -> SchemaNormalization.parsingFingerprint64(new Schema.Parser().parse(argument));
      default -> throw new IllegalArgumentException("unknown request " + request.get(0));
    };
  }
}
