package io.sparkxla.spark.parquet;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * Checks bytes against Hadoop's CRC-32 of each span. The stored values are joined into that of all
 * the spans together, which one pass computes faster than it would each of them.
 */
final class SpanChecksums {
  static final int SPAN = 512;

  private static final int POLYNOMIAL = 0xedb88320;
  private static final int BYTE_VALUES = 1 << Byte.SIZE;

  /** What each value of each byte of a checksum adds to the checksum of one more span. */
  private static final int[] CARRIED = carriedBytes();

  private SpanChecksums() {}

  /** Consumes both buffers. The bytes start at a span's start, and their last span may be short. */
  static boolean match(ByteBuffer bytes, ByteBuffer stored) {
    int end = bytes.limit();
    int joined = 0;
    for (int span = 0; span < end / SPAN; span++) {
      joined = carry(joined) ^ stored.getInt();
    }
    return checksum(bytes.limit(end / SPAN * SPAN)) == joined
        && (end % SPAN == 0 || checksum(bytes.limit(end)) == stored.getInt());
  }

  private static int checksum(ByteBuffer bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes);
    return (int) crc.getValue();
  }

  private static int carry(int checksum) {
    int carried = 0;
    for (int i = 0; i < Integer.BYTES; i++) {
      carried ^= CARRIED[i * BYTE_VALUES + (checksum >>> (i * Byte.SIZE) & 0xff)];
    }
    return carried;
  }

  /** Carrying is linear, so only single bits are worked out the long way. */
  private static int[] carriedBytes() {
    int[] table = new int[Integer.BYTES * BYTE_VALUES];
    for (int bit = 0; bit < Integer.SIZE; bit++) {
      int start = bit / Byte.SIZE * BYTE_VALUES;
      int highest = 1 << (bit % Byte.SIZE);
      int carried = carryByBits(1 << bit);
      for (int lower = 0; lower < highest; lower++) {
        table[start + highest + lower] = carried ^ table[start + lower];
      }
    }
    return table;
  }

  private static int carryByBits(int checksum) {
    int carried = checksum;
    for (int bit = 0; bit < SPAN * Byte.SIZE; bit++) {
      carried = (carried >>> 1) ^ (-(carried & 1) & POLYNOMIAL);
    }
    return carried;
  }
}
