import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaFormatter;
import org.apache.avro.SchemaParser;

/** Does the job of {@code avrel build IN -o OUT} with Avro for Java. */
public final class BuildTree {
  private BuildTree() {}

  public static void main(String[] args) throws IOException {
    SchemaParser parser = new SchemaParser();
    List<SchemaParser.ParseResult> results = new ArrayList<>();
    try (Stream<Path> files = Files.walk(Path.of(args[0]))) {
      for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
        results.add(parser.parse(file));
      }
    }
    for (SchemaParser.ParseResult result : results) {
      Schema schema = result.mainSchema();
      Path output = Path.of(args[1], schema.getFullName().replace('.', '/') + ".avsc");
      Files.createDirectories(output.getParent());
      Files.writeString(output, SchemaFormatter.format("json/pretty", schema));
    }
  }
}
