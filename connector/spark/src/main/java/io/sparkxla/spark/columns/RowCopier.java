package io.sparkxla.spark.columns;

import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/**
 * Copies a row's arrays and binaries straight into tensors, which saves gathering rows first. It
 * takes only rows that need no conversion and have no fault; the others are a {@link Packer}'s.
 */
public final class RowCopier {
  /**
   * @param length the number of elements
   * @param header the bytes before an array's items; 0 for a binary
   */
  private record Part(int input, int ordinal, int length, int header, int bytes) {
    boolean fits(UnsafeRow row, long start, int size) {
      if (header == 0) {
        return size == bytes;
      }
      long nulls = 0;
      boolean fits = size >= header && Platform.getLong(row.getBaseObject(), start) == length;
      for (int word = Long.BYTES; fits && word < header; word += Long.BYTES) {
        nulls |= Platform.getLong(row.getBaseObject(), start + word);
      }
      return fits && nulls == 0;
    }
  }

  private final Part[] parts;

  private RowCopier(Part[] parts) {
    this.parts = parts;
  }

  /** Empty unless every input is one column that holds a tensor of a fixed shape as it is. */
  public static Optional<RowCopier> of(Binding binding, int[] ordinals) {
    Part[] parts = new Part[binding.inputs().size()];
    for (int i = 0; i < parts.length; i++) {
      InputBinding input = binding.inputs().get(i);
      boolean isArray = input.form() == Form.FLAT;
      if (!(isArray || input.form() == Form.BINARY)
          || !input.isVerbatim()
          || !input.rowShape().isStatic()
          || input.rowShape().elements() > Integer.MAX_VALUE / input.element().bytes()) {
        return Optional.empty();
      }
      int length = (int) input.rowShape().elements();
      int header = isArray ? UnsafeArrayData.calculateHeaderPortionInBytes(length) : 0;
      parts[i] =
          new Part(input.index(), ordinals[i], length, header, length * input.element().bytes());
    }
    return Optional.of(new RowCopier(parts));
  }

  public boolean hasNullArgument(UnsafeRow row) {
    for (Part part : parts) {
      if (row.isNullAt(part.ordinal)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Writes a row that has no null argument, and returns whether it could.
   *
   * @param tensors where the first row of each model input lies
   */
  public boolean copy(UnsafeRow row, long[] tensors, int index) {
    for (Part part : parts) {
      long slot = row.getLong(part.ordinal);
      long start = row.getBaseOffset() + (slot >> Integer.SIZE);
      if (!part.fits(row, start, (int) slot)) {
        return false;
      }
      long target = tensors[part.input] + (long) index * part.bytes;
      Platform.copyMemory(row.getBaseObject(), start + part.header, null, target, part.bytes);
    }
    return true;
  }
}
