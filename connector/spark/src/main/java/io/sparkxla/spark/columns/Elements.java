package io.sparkxla.spark.columns;

import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Loads and stores of one element, at an offset in a Java array or, with none, at an address. */
final class Elements {
  /** Up to this size, moving words is faster than calling the memory copy. */
  private static final int SHORT_BYTES = 64;

  private Elements() {}

  static void copy(@Nullable Object from, long source, byte[] to, long target, long bytes) {
    if (bytes > SHORT_BYTES || bytes % Integer.BYTES != 0) {
      Platform.copyMemory(from, source, to, target, bytes);
      return;
    }
    int at = 0;
    for (; at + Long.BYTES <= (int) bytes; at += Long.BYTES) {
      Platform.putLong(to, target + at, Platform.getLong(from, source + at));
    }
    if (at < bytes) {
      Platform.putInt(to, target + at, Platform.getInt(from, source + at));
    }
  }

  static void move(
      int width, @Nullable Object from, long source, @Nullable Object to, long target) {
    store(width, to, target, load(width, from, source));
  }

  /** The element's bits, extended with zeros. */
  static long load(int width, @Nullable Object array, long offset) {
    if (width == 4) {
      return Integer.toUnsignedLong(Platform.getInt(array, offset));
    } else if (width == 8) {
      return Platform.getLong(array, offset);
    } else if (width == 2) {
      return Short.toUnsignedLong(Platform.getShort(array, offset));
    }
    return Byte.toUnsignedLong(Platform.getByte(array, offset));
  }

  static void store(int width, @Nullable Object array, long offset, long bits) {
    if (width == 4) {
      Platform.putInt(array, offset, (int) bits);
    } else if (width == 8) {
      Platform.putLong(array, offset, bits);
    } else if (width == 2) {
      Platform.putShort(array, offset, (short) bits);
    } else {
      Platform.putByte(array, offset, (byte) bits);
    }
  }
}
