package io.sparkxla.stablehlo.independence;

import java.math.BigInteger;
import java.util.Optional;

/**
 * One digit of a position p along an axis: {@code p % high / low}. A reshape merges several axes
 * into one, and each of them is then a span of it.
 */
record Span(int axis, long low, long high) {

  static Span whole(int axis, long size) {
    return new Span(axis, 1, size);
  }

  Span on(int newAxis) {
    return new Span(newAxis, low, high);
  }

  boolean covers(Span other) {
    return axis == other.axis && other.low % low == 0 && high % other.high == 0;
  }

  /** The widest span that both cover. */
  Optional<Span> overlap(Span other) {
    if (axis != other.axis) {
      return Optional.empty();
    }
    long top = gcd(high, other.high);
    if (top % low != 0 || top % other.low != 0) {
      return Optional.empty();
    }
    long bottom = low / gcd(low, other.low) * other.low;
    return bottom < top ? Optional.of(new Span(axis, bottom, top)) : Optional.empty();
  }

  private static long gcd(long a, long b) {
    return a == b ? a : BigInteger.valueOf(a).gcd(BigInteger.valueOf(b)).longValue();
  }
}
