package io.sparkxla.spark.parquet;

import org.apache.parquet.io.ParquetDecodingException;
import org.apache.spark.unsafe.Platform;

/**
 * Parquet's hybrid of repeated and bit-packed runs, which holds levels and dictionary indices.
 * Neither is ever expanded to an array.
 */
final class Runs {
  /** The bits that one unaligned load is sure to give. */
  private static final int WORD_BITS = 56;

  private static final int GROUP = 8;
  private static final int HALF_GROUP = GROUP / 2;
  private static final int GROUP_BYTES = GROUP * Integer.BYTES;

  private final Bytes input = new Bytes();
  private int width;
  private long mask;

  /** How many values a word holds, and a word that has a 1 in each. */
  private int perWord;

  private long ones;

  /** What is left of the run in hand: copies of {@link #value}, then packed values. */
  private int repeats;

  private int value;
  private int packed;
  private long packedAddress;
  private long packedBit;

  /** Starts on the next {@code length} bytes of a page. */
  void reset(Bytes page, long length, int bitWidth) {
    if (bitWidth > Integer.SIZE) {
      throw new ParquetDecodingException("expected at most 32 bits, found " + bitWidth);
    }
    page.takeInto(input, length);
    width = bitWidth;
    mask = (1L << width) - 1;
    perWord = WORD_BITS / Math.max(1, width);
    ones = width == 0 ? 0 : ((1L << (perWord * width)) - 1) / mask;
    value = 0;
    repeats = width == 0 ? Integer.MAX_VALUE : 0;
    packed = 0;
  }

  /** How many of the next values are known to equal {@link #value()}: at least one. */
  int repeats() {
    while (repeats == 0) {
      if (packed == 0) {
        readHeader();
      } else {
        unpackRepeats();
      }
    }
    return repeats;
  }

  /** As {@link #repeats()}, but 0 rather than moving on to another value. */
  int repeatsInHand() {
    return repeats;
  }

  int value() {
    return value;
  }

  /** Passes over at most {@link #repeats()} values. */
  void skip(int count) {
    repeats -= count;
  }

  /**
   * Passes over at most {@code count} repetition levels of one bit, adds a list for each 0, and
   * returns how many it passed. It stops when there are enough lists, or at a run of zeros.
   *
   * @param firstItem the place of the item that the first level belongs to
   */
  int findLists(int count, Layer lists, int maxLists, int firstItem) {
    int done = 0;
    while (done < count && lists.size() < maxLists && (repeats == 0 || value == 1)) {
      if (repeats > 0) {
        int taken = Math.min(repeats, count - done);
        repeats -= taken;
        done += taken;
      } else if (packed == 0) {
        readHeader();
      } else {
        int taken = Math.min(Math.min(packed, WORD_BITS), count - done);
        long zeros = ~word(packedAddress, packedBit) & ((1L << taken) - 1);
        for (; zeros != 0 && lists.size() < maxLists; zeros &= zeros - 1) {
          lists.addList(firstItem + done + Long.numberOfTrailingZeros(zeros));
        }
        taken = Math.min(taken, Long.numberOfTrailingZeros(zeros));
        packed -= taken;
        packedBit += taken;
        done += taken;
      }
    }
    return done;
  }

  private void readHeader() {
    int header = input.takeVarInt();
    long count = Integer.toUnsignedLong(header) >> 1;
    if ((header & 1) == 0) {
      repeats = (int) count;
      value = (int) (Platform.getLong(null, input.take((width + 7) >> 3)) & mask);
    } else {
      long bytes = count * width;
      long values = count * GROUP;
      if (bytes > input.remaining()) {
        // Some writers leave out the padding of the last group.
        bytes = input.remaining();
        values = bytes * Byte.SIZE / width;
      }
      packed = (int) Math.min(Integer.MAX_VALUE, values);
      packedAddress = input.take(bytes);
      packedBit = 0;
    }
  }

  private void unpackRepeats() {
    long word = word(packedAddress, packedBit);
    value = (int) (word & mask);
    int equal = Long.numberOfTrailingZeros(word ^ ((word & mask) * ones)) / width;
    repeats = Math.min(packed, Math.min(equal, perWord));
    packed -= repeats;
    packedBit += (long) repeats * width;
  }

  private static long word(long address, long bit) {
    return Platform.getLong(null, address + (bit >>> 3)) >>> (bit & 7);
  }

  /**
   * Writes the entries that the next values point to, 4 or 8 bytes each, and may spoil {@link
   * Block#SLACK} bytes after them.
   *
   * @throws ArrayIndexOutOfBoundsException if the dictionary has no such entry
   */
  void lookUp(long[] dictionary, int count, long address, int size) {
    long target = address;
    int left = count;
    while (left > 0) {
      if (repeats == 0 && packed == 0) {
        readHeader();
      }
      int taken;
      if (repeats > 0) {
        taken = Math.min(left, repeats);
        fill(dictionary[value], target, target + (long) taken * size, size);
        repeats -= taken;
      } else {
        taken = Math.min(left, packed);
        lookUpPacked(dictionary, taken, target, size);
        packed -= taken;
      }
      target += (long) taken * size;
      left -= taken;
    }
  }

  private static void fill(long entry, long from, long to, int size) {
    long word = size == Long.BYTES ? entry : (entry << Integer.SIZE) | (entry & 0xffffffffL);
    for (long at = from; at < to; at += Block.SLACK) {
      for (int i = 0; i < Block.SLACK; i += Long.BYTES) {
        Platform.putLong(null, at + i, word);
      }
    }
  }

  private void lookUpPacked(long[] dictionary, int count, long address, int size) {
    int grouped = size == Integer.BYTES && HALF_GROUP * width <= WORD_BITS ? count & -GROUP : 0;
    long target = address + (long) grouped * size;
    if (width == Byte.SIZE) {
      lookUpBytes(dictionary, packedAddress + packedBit / Byte.SIZE, address, target);
    } else {
      lookUpGroups(dictionary, address, target);
    }
    long source = packedAddress;
    long bit = packedBit + (long) grouped * width;
    int low = (int) mask;
    for (long end = address + (long) count * size; target < end; target += size, bit += width) {
      // The next entry covers the upper half of a narrow one.
      Platform.putLong(null, target, dictionary[(int) word(source, bit) & low]);
    }
    packedBit = bit;
  }

  /** Narrow entries for indices of one byte, as 8-bit pixels and quantized features have. */
  private static void lookUpBytes(long[] dictionary, long indices, long from, long to) {
    for (long at = indices, target = from; target < to; at += GROUP, target += GROUP_BYTES) {
      for (int i = 0; i < GROUP; i++) {
        int index = Platform.getByte(null, at + i) & 0xff;
        Platform.putInt(null, target + (long) i * Integer.BYTES, (int) dictionary[index]);
      }
    }
  }

  /** Narrow entries for indices of which one word holds half a group. */
  private void lookUpGroups(long[] dictionary, long from, long to) {
    long source = packedAddress;
    long bit = packedBit;
    int bits = width;
    int low = (int) mask;
    for (long target = from; target < to; target += GROUP_BYTES, bit += (long) GROUP * bits) {
      long first = word(source, bit);
      long second = word(source, bit + (long) HALF_GROUP * bits);
      for (int i = 0; i < GROUP_BYTES / 2; i += Integer.BYTES, first >>>= bits, second >>>= bits) {
        Platform.putInt(null, target + i, (int) dictionary[(int) first & low]);
        Platform.putInt(null, target + GROUP_BYTES / 2 + i, (int) dictionary[(int) second & low]);
      }
    }
  }
}
