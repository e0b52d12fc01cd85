import io.delta.storage.S3SingleDriverLogStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.util.Arrays;
import java.util.Iterator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Has Spark commit to Delta tables on S3 with If-None-Match, as firnlake does. Needs Hadoop 3.4.2 or later. */
public class ConditionalLogStore extends S3SingleDriverLogStore {
  public ConditionalLogStore(Configuration conf) {
    super(conf);
  }

  @Override
  public void write(Path path, Iterator<String> lines, Boolean overwrite, Configuration conf) throws IOException {
    if (overwrite) {
      super.write(path, lines, true, conf);
      return;
    }
    StringBuilder text = new StringBuilder();
    lines.forEachRemaining(line -> text.append(line).append('\n'));
    byte[] bytes = text.toString().getBytes(StandardCharsets.UTF_8);
    FileSystem fs = path.getFileSystem(conf);
    FSDataOutputStreamBuilder<?, ?> builder = fs.createFile(path);
    builder.must("fs.option.create.conditional.overwrite", true);
    try (OutputStream out = builder.build()) {
      out.write(bytes);
    } catch (IOException failure) {
      if (!fs.exists(path)) throw failure;
      // A request that was sent twice finds its own commit. After any other, Spark tries the next version.
      try (InputStream in = fs.open(path)) {
        if (!Arrays.equals(in.readAllBytes(), bytes)) throw new FileAlreadyExistsException(path.toString());
      }
    }
  }
}
