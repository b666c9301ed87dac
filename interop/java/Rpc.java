import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.AvroRemoteException;
import org.apache.avro.Protocol;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.ipc.HttpTransceiver;
import org.apache.avro.ipc.generic.GenericRequestor;
import org.apache.avro.ipc.generic.GenericResponder;

/** Apache's own RPC: {@code PROTOCOL} serves it, and {@code PROTOCOL URL (MESSAGE JSON)...} makes calls. */
public final class Rpc extends GenericResponder {
  private Rpc(Protocol protocol) {
    super(protocol);
  }

  public static void main(String[] args) throws Exception {
    Protocol protocol = Protocol.parse(new File(args[0]));
    if (args.length == 1) {
      new Rpc(protocol).serve();
      return;
    }
    GenericRequestor client = new GenericRequestor(protocol, new HttpTransceiver(URI.create(args[1]).toURL()));
    for (int at = 2; at < args.length; at += 2) {
      Schema schema = protocol.getMessages().get(args[at]).getRequest();
      Object request =
          new GenericDatumReader<>(schema).read(null, DecoderFactory.get().jsonDecoder(schema, args[at + 1]));
      try {
        System.out.println(client.request(args[at], request));
      } catch (AvroRemoteException error) {
        System.out.println("thrown " + error.getValue());
      }
    }
  }

  @Override
  public Object respond(Protocol.Message message, Object parameters) throws AvroRemoteException {
    GenericRecord request = (GenericRecord) parameters;
    System.out.println(message.getName());
    return switch (message.getName()) {
      case "hello" -> request.get("greeting").toString().replace("!", "");
      case "add" -> (int) request.get("arg1") + (int) request.get("arg2");
      case "error" ->
          throw new AvroRemoteException(
              new GenericRecordBuilder(message.getErrors().getTypes().get(1)).set("message", "no").build());
      case "ack" -> null;
      default -> request.get(0);
    };
  }

  /** Apache's HTTP server needs Jetty, so the JDK's carries the buffers. */
  private void serve() throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          DataInputStream in = new DataInputStream(exchange.getRequestBody());
          List<ByteBuffer> buffers = new ArrayList<>();
          for (int size = in.readInt(); size > 0; size = in.readInt()) {
            buffers.add(ByteBuffer.wrap(in.readNBytes(size)));
          }
          ByteArrayOutputStream body = new ByteArrayOutputStream();
          DataOutputStream out = new DataOutputStream(body);
          for (ByteBuffer buffer : respond(buffers)) {
            if (buffer.hasRemaining()) {
              out.writeInt(buffer.remaining());
              out.write(buffer.array(), buffer.position(), buffer.remaining());
            }
          }
          out.writeInt(0);
          exchange.sendResponseHeaders(200, body.size());
          body.writeTo(exchange.getResponseBody());
          exchange.close();
        });
    server.start();
    System.out.println("http://127.0.0.1:" + server.getAddress().getPort());
  }
}
