package io.sparkxla.spark.columns;

import io.sparkxla.stablehlo.ir.Shape;
import java.math.BigDecimal;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeArrayWriter;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeWriter;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Puts a row's result into the last field of an unsafe row, which comes with an empty slot there. A
 * scalar goes in place. Anything larger goes behind a copy of the row, one memory copy to an array.
 * The returned row is valid until the next call, and holds no native memory.
 */
public final class ResultWriter {
  private final ResultElement[] elements;
  private final int[] ranks;
  private final int ordinal;
  private final boolean inPlace;
  private final UnsafeRowWriter rowWriter;
  private final UnsafeRowWriter structWriter;
  private final RowTemplate template;

  /** The row writer's one row. */
  private final UnsafeRow result;

  /** For each output, a writer for each axis. */
  private final UnsafeArrayWriter[][] arrayWriters;

  /** Where the fields of the struct that is being written start. */
  private int structSlots;

  /** Takes the number of fields in a row, the result's included. */
  public ResultWriter(Binding binding, int fields) {
    List<ResultLayout.Output> outputs = binding.result().outputs();
    elements = outputs.stream().map(ResultLayout.Output::element).toArray(ResultElement[]::new);
    ranks = outputs.stream().mapToInt(ResultLayout.Output::rank).toArray();
    ordinal = fields - 1;
    inPlace = elements.length == 1 && ranks[0] == 0 && elements[0] != ResultElement.U64;
    template = new RowTemplate(elements);
    rowWriter = new UnsafeRowWriter(fields);
    result = rowWriter.getRow();
    structWriter = new UnsafeRowWriter(rowWriter, elements.length);
    arrayWriters = new UnsafeArrayWriter[elements.length][];
    for (int output = 0; output < elements.length; output++) {
      arrayWriters[output] = new UnsafeArrayWriter[ranks[output]];
      for (int axis = 0; axis < ranks[output]; axis++) {
        int width = axis + 1 == ranks[output] ? elements[output].sparkWidth : Long.BYTES;
        arrayWriters[output][axis] = new UnsafeArrayWriter(rowWriter, width);
      }
    }
  }

  public UnsafeRow withNull(UnsafeRow row) {
    if (elements.length == 1 && ranks[0] == 0 && !inPlace) {
      startFrom(row); // a wide decimal keeps its room, so that it can be updated
      writeDecimal(rowWriter, ordinal, null);
      return rowWriter.getRow();
    }
    row.setNullAt(ordinal);
    return row;
  }

  public UnsafeRow withResult(UnsafeRow row, Scores scores, int index) {
    if (inPlace) {
      row.setLong(ordinal, elements[0].bits(scores.address(index, 0)));
      return row;
    }
    if (!template.fits(row.getSizeInBytes(), scores, index)) {
      return layOut(row, scores, index);
    }
    if (ordinal > 0) {
      long offsetAndSize = result.getLong(ordinal);
      copyToStart(row);
      result.setLong(ordinal, offsetAndSize);
    }
    template.fill((byte[]) result.getBaseObject(), scores, index);
    return result;
  }

  private UnsafeRow layOut(UnsafeRow row, Scores scores, int index) {
    template.restart(row.getSizeInBytes(), scores, index);
    startFrom(row);
    if (elements.length == 1) {
      writeOutput(rowWriter, ordinal, scores, index, 0);
    } else {
      int start = rowWriter.cursor();
      structSlots = start + UnsafeRow.calculateBitSetWidthInBytes(elements.length);
      structWriter.resetRowWriter();
      for (int output = 0; output < elements.length; output++) {
        writeOutput(structWriter, output, scores, index, output);
      }
      rowWriter.setOffsetAndSizeFromPreviousCursor(ordinal, start);
    }
    return rowWriter.getRow();
  }

  private void startFrom(UnsafeRow row) {
    row.setNotNullAt(ordinal);
    rowWriter.reset();
    int variablePart = row.getSizeInBytes() - rowWriter.totalSize();
    rowWriter.grow(variablePart);
    copyToStart(row);
    rowWriter.increaseCursor(variablePart);
  }

  private void copyToStart(UnsafeRow row) {
    Elements.copy(
        row.getBaseObject(),
        row.getBaseOffset(),
        rowWriter.getBuffer(),
        Platform.BYTE_ARRAY_OFFSET,
        row.getSizeInBytes());
  }

  private void writeOutput(UnsafeRowWriter parent, int field, Scores scores, int row, int output) {
    long address = scores.address(row, output);
    if (ranks[output] > 0) {
      int start = parent.cursor();
      writeArray(output, scores.shape(row, output), 0, address, 0);
      parent.setOffsetAndSizeFromPreviousCursor(field, start);
    } else if (elements[output] == ResultElement.U64) {
      writeDecimal(parent, field, unsigned(address));
    } else {
      parent.write(field, elements[output].bits(address));
      template.addRun(output, 0, 1, structSlots + field * Long.BYTES);
    }
  }

  /** Takes the offset of the array's elements in the output's row, and returns the next one. */
  private long writeArray(int output, Shape shape, int axis, long row, long offset) {
    long address = row + offset;
    ResultElement element = elements[output];
    UnsafeArrayWriter array = arrayWriters[output][axis];
    int length = Math.toIntExact(shape.size(axis));
    int firstSlot = array.cursor() + UnsafeArrayData.calculateHeaderPortionInBytes(length);
    array.initialize(length);
    if (axis + 1 < shape.rank()) {
      long next = offset;
      for (int i = 0; i < length; i++) {
        int start = array.cursor();
        next = writeArray(output, shape, axis + 1, row, next);
        array.setOffsetAndSizeFromPreviousCursor(i, start);
      }
      return next;
    }
    if (element == ResultElement.U64) {
      for (int i = 0; i < length; i++) {
        writeDecimal(array, i, unsigned(address + (long) i * Long.BYTES));
      }
    } else {
      element.copy(address, length, array.getBuffer(), firstSlot);
      template.addRun(output, offset, length, firstSlot);
    }
    return offset + (long) length * element.tensorWidth;
  }

  private static Decimal unsigned(long address) {
    return Decimal.apply(new BigDecimal(Long.toUnsignedString(Platform.getLong(null, address))));
  }

  private static void writeDecimal(UnsafeWriter writer, int ordinal, @Nullable Decimal value) {
    DecimalType type = (DecimalType) ResultElement.U64.type;
    writer.write(ordinal, value, type.precision(), type.scale());
  }
}
