import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Map;
import org.apache.avro.Protocol;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;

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
      case "copy" -> copy(argument, request.get(2).asText(), request.get(3).asText());
      case "read" -> read(argument, request.get(2).asText(), request.get(3).asText());
      case "toJson" -> toJson(argument);
      case "singleObject" -> singleObject(argument, request.get(2).asText());
      default -> throw new IllegalArgumentException("unknown request " + request.get(0));
    };
  }

  private static String read(String writer, String reader, String hex) throws IOException {
    GenericDatumReader<Object> datums =
        new GenericDatumReader<>(new Schema.Parser().parse(writer), new Schema.Parser().parse(reader));
    return String.valueOf(datums.read(null, DecoderFactory.get().binaryDecoder(HexFormat.of().parseHex(hex), null)));
  }

  /** Decodes every record of a file, and encodes it again into another. */
  private static int copy(String from, String to, String codec) throws IOException {
    int count = 0;
    try (DataFileReader<Object> in = new DataFileReader<>(new File(from), new GenericDatumReader<>());
        DataFileWriter<Object> out = new DataFileWriter<>(new GenericDatumWriter<>())) {
      out.setCodec(CodecFactory.fromString(codec)).create(in.getSchema(), new File(to));
      for (; in.hasNext(); count++) {
        out.append(in.next());
      }
    }
    return count;
  }

  /** The records of a file in the specification's JSON encoding. */
  private static String toJson(String path) throws IOException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    try (DataFileReader<Object> in = new DataFileReader<>(new File(path), new GenericDatumReader<>())) {
      Encoder encoder = EncoderFactory.get().jsonEncoder(in.getSchema(), text);
      GenericDatumWriter<Object> writer = new GenericDatumWriter<>(in.getSchema());
      for (Object record : in) {
        writer.write(record, encoder);
      }
      encoder.flush();
    }
    return text.toString(StandardCharsets.UTF_8);
  }

  /** Decodes a single-object message, and encodes it again. */
  private static String singleObject(String text, String hex) throws IOException {
    Schema schema = new Schema.Parser().parse(text);
    Object value = new BinaryMessageDecoder<>(GenericData.get(), schema).decode(HexFormat.of().parseHex(hex));
    return HexFormat.of().formatHex(new BinaryMessageEncoder<>(GenericData.get(), schema).encode(value).array());
  }
}
