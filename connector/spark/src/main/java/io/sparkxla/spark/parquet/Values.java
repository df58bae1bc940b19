package io.sparkxla.spark.parquet;

import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.HostMemory;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.io.ParquetDecodingException;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.unsafe.Platform;

/**
 * Decodes one column's values into the slots of a batch, which lie side by side in native memory.
 * The slot of a string or binary holds where its bytes start in {@link #contents}, and how many
 * there are. A dictionary's bytes come first there, so repeated values take no room.
 */
final class Values implements AutoCloseable {
  final Slots slots = new Slots();

  /** Always starts at the front of its memory. It is read as the slots of a vector of bytes. */
  final Slots contents = new Slots();

  private final boolean binary;

  /** The bytes of a slot while it is decoded, and once it is finished. */
  private final int size;

  private final int finalSize;
  private final Bytes plain = new Bytes();
  private final Runs indices = new Runs();
  private boolean indexed;

  /** Whether the page's unread values already lie in the slots that follow the filled ones. */
  private boolean inPlace;

  private int filled;
  private long[] dictionary = {};
  private int dictionaryBytes;
  private int contentBytes;

  Values(DataType type) {
    this.binary = !(type instanceof NumericType);
    this.finalSize = binary ? Long.BYTES : type.defaultSize();
    this.size = Math.max(Integer.BYTES, finalSize);
  }

  /** About how many bytes a chunk's values take in memory. */
  long bytesOf(ColumnChunkMetaData chunk) {
    return chunk.getValueCount() * size + (binary ? chunk.getTotalUncompressedSize() : 0);
  }

  /** Replaces the dictionary, and spoils the batch. */
  void readDictionary(Bytes page, int count) {
    if (count < 0 || count > page.remaining() / Integer.BYTES) {
      throw new ParquetDecodingException("a dictionary cannot hold %d values".formatted(count));
    }
    contentBytes = 0;
    open(page, Encoding.PLAIN);
    slots.startAfresh();
    read(0, count);
    dictionary = new long[count];
    for (int i = 0; i < count; i++) {
      dictionary[i] = Platform.getLong(null, slots.address() + (long) i * size);
    }
    dictionaryBytes = Math.addExact(contentBytes, HostMemory.ALIGNMENT - 1) & -HostMemory.ALIGNMENT;
  }

  /** Starts on the rest of a page. */
  void open(Bytes page, Encoding encoding) {
    indexed = encoding == Encoding.RLE_DICTIONARY || encoding == Encoding.PLAIN_DICTIONARY;
    inPlace = false;
    if (indexed) {
      // A page of nulls may leave out even the width.
      int bits = page.remaining() == 0 ? 1 : page.takeByte();
      indices.reset(page, page.remaining(), bits);
    } else if (encoding == Encoding.PLAIN) {
      page.takeInto(plain, page.remaining());
    } else {
      throw new ParquetDecodingException("the footer does not list a page's encoding " + encoding);
    }
  }

  /** The bytes that so many values take in a page that stores them as the slots do, or else 0. */
  long verbatimBytes(int count, Encoding encoding) {
    return binary || encoding != Encoding.PLAIN ? 0 : (long) count * size;
  }

  /** The address of the next slot, with memory for so many bytes before and after it. */
  long nextSlot(long before, long after) {
    return slots.reserveAround((long) filled * size, before, after);
  }

  /** Starts on a page without nulls, whose values were put at {@link #nextSlot}. */
  void openInPlace(long address, long bytes) {
    indexed = false;
    inPlace = true;
    plain.reset(address, bytes);
  }

  void startBatch() {
    contentBytes = dictionaryBytes;
    filled = 0;
    if (inPlace) {
      slots.startAt(plain.take(0));
    } else {
      slots.startAfresh();
    }
  }

  /** Decodes the page's next values into the slots {@code [from, to)}. */
  void read(int from, int to) {
    long target = slots.reserve((long) to * size) + (long) from * size;
    long bytes = (long) (to - from) * size;
    filled = to;
    if (inPlace) {
      plain.take(bytes);
    } else if (indexed) {
      indices.lookUp(dictionary, to - from, target, size);
    } else if (binary) {
      readBinaries(target, target + bytes);
    } else {
      Platform.copyMemory(null, plain.take(bytes), null, target, bytes);
    }
  }

  private void readBinaries(long from, long to) {
    for (long slot = from; slot < to; slot += Long.BYTES) {
      int length = plain.takeInt();
      long source = plain.take(length);
      int start = contentBytes;
      contentBytes = Math.addExact(start, length);
      Platform.copyMemory(null, source, null, contents.reserve(contentBytes) + start, length);
      Platform.putInt(null, slot, start);
      Platform.putInt(null, slot + Integer.BYTES, length);
    }
  }

  /** Passes over the slots of nulls, which read as zero or as empty. */
  void skip(int from, int to) {
    filled = to;
    long start = slots.reserve((long) to * size);
    for (long at = (long) from * size; at < (long) to * size; at += Long.BYTES) {
      Platform.putLong(null, start + at, 0);
    }
  }

  /** Parquet stores bytes and shorts as ints. */
  void finishBatch(int count) {
    long start = slots.reserve(0);
    for (long i = 0; finalSize < size && i < count; i++) {
      int value = Platform.getInt(null, start + i * Integer.BYTES);
      if (finalSize == Short.BYTES) {
        Platform.putShort(null, start + i * Short.BYTES, (short) value);
      } else {
        Platform.putByte(null, start + i, (byte) value);
      }
    }
  }

  @Override
  public void close() {
    Cleanup.closeAll(slots, contents);
  }
}
