package io.sparkxla.spark.parquet;

import static io.sparkxla.spark.parquet.SpanChecksums.SPAN;
import static java.util.Objects.requireNonNull;

import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.Raw;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a local file with one copy, where Hadoop's stream takes three. It checks the same {@code
 * .crc} file, and leaves a range that looks wrong for Hadoop to judge.
 */
final class LocalFileBytes extends FileBytes {
  /** Hive's takes the place of Hadoop's when it is on the class path. */
  private static final Set<String> PLAIN_FILE_SYSTEMS =
      Set.of(LocalFileSystem.class.getName(), "org.apache.hadoop.hive.ql.io.ProxyLocalFileSystem");

  /** A checksum file holds this header, then the CRC-32 of each span of the data. */
  private static final ByteBuffer HEADER =
      ByteBuffer.allocate(8).put("crc\0".getBytes(StandardCharsets.US_ASCII)).putInt(SPAN).flip();

  @SuppressWarnings("deprecation") // Spark's input metrics add these up
  private final FileSystem.Statistics statistics =
      FileSystem.getStatistics("file", RawLocalFileSystem.class);

  private final Block expected = new Block();
  private @Nullable FileChannel data;
  private @Nullable FileChannel sums;

  private LocalFileBytes(SeekableInputStream stream, long length) {
    super(stream, length);
  }

  /** The fastest way to read a file of any file system. */
  static FileBytes open(HadoopInputFile file, SeekableInputStream stream) throws IOException {
    FileSystem system = file.getPath().getFileSystem(file.getConfiguration());
    if (!PLAIN_FILE_SYSTEMS.contains(system.getClass().getName())) {
      return new FileBytes(stream, file.getLength());
    }
    LocalFileSystem local = (LocalFileSystem) system;
    File checksums = local.pathToFile(local.getChecksumFile(file.getPath()));
    LocalFileBytes bytes = new LocalFileBytes(stream, file.getLength());
    boolean usable = false;
    try {
      usable = bytes.openChannels(local.pathToFile(file.getPath()), checksums);
    } finally {
      if (!usable) {
        bytes.close();
      }
    }
    return usable ? bytes : new FileBytes(stream, file.getLength());
  }

  private boolean openChannels(File file, File checksums) throws IOException {
    data = FileChannel.open(file.toPath());
    if (!checksums.exists()) {
      return true;
    }
    sums = FileChannel.open(checksums.toPath());
    ByteBuffer header = ByteBuffer.allocate(HEADER.limit());
    return fill(sums, 0, header) && header.equals(HEADER);
  }

  /** Enough for the next page's header, so that each page is still in cache when it is decoded. */
  @Override
  int readAhead() {
    return 256;
  }

  @Override
  int alignment() {
    return SPAN;
  }

  @Override
  void read(long position, long address, int bytes) throws IOException {
    ByteBuffer range = Raw.wrap(address, bytes);
    if (!fill(requireNonNull(data), position, range) || !matchesChecksums(position, range)) {
      super.read(position, address, bytes);
    }
  }

  private boolean matchesChecksums(long position, ByteBuffer range) throws IOException {
    if (sums == null) {
      return true;
    }
    int length = (range.limit() + SPAN - 1) / SPAN * Integer.BYTES;
    ByteBuffer stored = Raw.wrap(expected.reserve(length), length).order(ByteOrder.BIG_ENDIAN);
    return fill(sums, HEADER.limit() + position / SPAN * Integer.BYTES, stored)
        && SpanChecksums.match(range, stored);
  }

  /** Fills and flips a new buffer. False if the file ends first. */
  private boolean fill(FileChannel file, long position, ByteBuffer buffer) throws IOException {
    while (buffer.hasRemaining()) {
      if (file.read(buffer, position + buffer.position()) < 0) {
        return false;
      }
    }
    statistics.incrementBytesRead(buffer.flip().limit());
    return true;
  }

  @Override
  public void close() {
    Cleanup.closeAll(data, sums, expected, super::close);
  }
}
