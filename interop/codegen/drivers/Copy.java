import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.StringJoiner;
import org.apache.avro.Schema;
import org.apache.avro.data.RecordBuilder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.avro.specific.SpecificRecord;

/** Reads datums into generated classes, copies them with their builders, and writes them back. */
public final class Copy {
  private Copy() {}

  public static void main(String[] args) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] job = line.split("\t", -1);
      Schema writer = new Schema.Parser().parse(job[1]);
      Class<?> type = SpecificData.get().getClass(writer);
      Schema reader = SpecificData.get().getSchema(type);
      // Avro 1.11 finds the model of a record by itself, but not that of an error.
      SpecificData model = reader.getType() == Schema.Type.RECORD && reader.isError()
          ? (SpecificData) type.getMethod("getSpecificData").invoke(type.getConstructor().newInstance())
          : SpecificData.getForClass(type);
      StringJoiner copies = new StringJoiner(",");
      for (String hex : job[2].split(",", -1)) {
        Object value;
        if (hex.equals("default")) {
          value = ((RecordBuilder<?>) type.getMethod("newBuilder").invoke(null)).build();
        } else {
          var decoder = DecoderFactory.get().binaryDecoder(HexFormat.of().parseHex(hex), null);
          value = new SpecificDatumReader<>(writer, reader, model).read(null, decoder);
          value = reader.getLogicalType() == null ? type.cast(value) : value;
        }
        if (value instanceof SpecificRecord) {
          Object builder = type.getMethod("newBuilder", type).invoke(null, value);
          value = ((RecordBuilder<?>) type.getMethod("newBuilder", builder.getClass()).invoke(null, builder)).build();
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new SpecificDatumWriter<>(reader, model).write(value, EncoderFactory.get().directBinaryEncoder(bytes, null));
        copies.add(HexFormat.of().formatHex(bytes.toByteArray()));
      }
      out.println(reader + "\t" + copies);
    }
  }
}
