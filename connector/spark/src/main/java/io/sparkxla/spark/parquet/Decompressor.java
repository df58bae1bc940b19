package io.sparkxla.spark.parquet;

import com.github.luben.zstd.Zstd;
import io.sparkxla.runtime.memory.Raw;
import java.io.IOException;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.ParquetDecodingException;
import org.apache.spark.unsafe.Platform;
import org.xerial.snappy.Snappy;

/** Decompresses one column's pages, each over the one before. */
final class Decompressor implements AutoCloseable {
  private final CompressionCodecFactory codecs;
  private final Block output = new Block();

  Decompressor(CompressionCodecFactory codecs) {
    this.codecs = codecs;
  }

  /** Replaces what is left of a page by the {@code size} bytes that it stands for. */
  void expand(CompressionCodecName codec, Bytes page, int size) throws IOException {
    if (!isCompressed(codec, page)) {
      return;
    }
    if (size < 0) {
      throw new ParquetDecodingException("a page has %d bytes".formatted(size));
    }
    expandTo(output.reserve(size), codec, page, size);
  }

  static boolean isCompressed(CompressionCodecName codec, Bytes page) {
    return codec != CompressionCodecName.UNCOMPRESSED && page.remaining() > 0;
  }

  /** Moves the first bytes of a page from the caller's memory to this one's, and drops the rest. */
  void adopt(Bytes page, long address, long bytes) {
    Platform.copyMemory(null, address, null, output.reserve(bytes), bytes);
    page.reset(output.address(), bytes);
  }

  /** As {@link #expand}, for a compressed page, into the caller's memory. */
  void expandTo(long target, CompressionCodecName codec, Bytes page, int size) throws IOException {
    int length = (int) page.remaining();
    long source = page.take(length);
    long found =
        switch (codec) {
          case SNAPPY -> snappy(source, length, target, size);
          case ZSTD -> zstd(source, length, target, size);
          default -> throughHeap(codec, Raw.getBytes(source, length), target, size);
        };
    if (found != size) {
      throw new ParquetDecodingException(
          "expected a page of %d bytes, found %d".formatted(size, found));
    }
    page.reset(target, size);
  }

  /** Snappy writes as many bytes as its input states, so that number is checked first. */
  private static long snappy(long source, int length, long target, int size) throws IOException {
    long stated = Snappy.uncompressedLength(source, length);
    return stated == size ? Snappy.rawUncompress(source, length, target) : stated;
  }

  private static long zstd(long source, int length, long target, int size) {
    long result = Zstd.decompressUnsafe(target, size, source, length);
    if (Zstd.isError(result)) {
      throw new ParquetDecodingException(Zstd.getErrorName(result));
    }
    return result;
  }

  private long throughHeap(CompressionCodecName codec, byte[] source, long target, int size)
      throws IOException {
    BytesInput expanded = codecs.getDecompressor(codec).decompress(BytesInput.from(source), size);
    return expanded.toInputStream().read(Raw.wrap(target, size));
  }

  @Override
  public void close() {
    output.close();
  }
}
