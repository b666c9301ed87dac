import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/**
 * Times Avro for Java at its best: {@code Data DIR DATASET}. It uses the fast reader, reuses its
 * objects, and counts only the working thread once it is warm, so compiling and collecting are free.
 */
public final class Data {
  private static final GenericData MODEL = new GenericData().setFastReaderEnabled(true);
  static Object kept;

  private Data() {}

  private interface Job {
    void run() throws IOException;
  }

  public static void main(String[] args) throws IOException {
    byte[] file = Files.readAllBytes(Path.of(args[0], args[1] + ".avro"));
    Schema evolved = new Schema.Parser().parse(Path.of(args[0], args[1] + ".v2.avsc").toFile());
    // The first job can be compiled badly, so it runs again after the second; the best time counts.
    time("decode", () -> decode(file, null));
    time("decode evolved", () -> decode(file, evolved));
    time("decode", () -> decode(file, null));

    List<Object> records = new ArrayList<>();
    DataFileStream<Object> stream = open(file, null);
    stream.forEach(records::add);
    Schema schema = stream.getSchema();
    GenericDatumWriter<Object> datums = new GenericDatumWriter<>(schema);
    ByteArrayOutputStream out = new ByteArrayOutputStream(2 * file.length);
    time("encode", () -> {
      out.reset();
      try (DataFileWriter<Object> writer = new DataFileWriter<>(datums)) {
        writer.create(schema, out);
        for (Object record : records) {
          writer.append(record);
        }
      }
    });

    List<byte[]> messages = new ArrayList<>();
    BinaryEncoder encoder = EncoderFactory.get().directBinaryEncoder(out, null);
    for (Object record : records) {
      out.reset();
      datums.write(record, encoder);
      messages.add(out.toByteArray());
    }
    GenericDatumReader<Object> reader = new GenericDatumReader<>(schema, schema, MODEL);
    time("message decode", () -> {
      BinaryDecoder decoder = null;
      Object record = null;
      for (byte[] message : messages) {
        decoder = DecoderFactory.get().binaryDecoder(message, decoder);
        record = reader.read(record, decoder);
      }
      kept = record;
    });
  }

  private static DataFileStream<Object> open(byte[] file, Schema reader) throws IOException {
    return new DataFileStream<>(new ByteArrayInputStream(file), new GenericDatumReader<>(null, reader, MODEL));
  }

  private static void decode(byte[] file, Schema reader) throws IOException {
    Object record = null;
    for (DataFileStream<Object> stream = open(file, reader); stream.hasNext(); ) {
      record = stream.next(record);
    }
    kept = record;
  }

  private static void time(String name, Job job) throws IOException {
    long best = Long.MAX_VALUE;
    long spent = 0;
    for (int round = 0; round < 7 || spent < 1_500_000_000L; round++) {
      long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      job.run();
      long taken = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start;
      best = Math.min(best, taken);
      spent += taken;
    }
    System.out.println(name + "\tJava\t" + best / 1e9);
  }
}
