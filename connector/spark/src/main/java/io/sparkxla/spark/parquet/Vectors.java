package io.sparkxla.spark.parquet;

import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.spark.columns.DenseBinaries;
import io.sparkxla.spark.columns.DenseValues;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** The kinds of {@link LayerVector}. */
final class Vectors {
  private Vectors() {}

  static final class Numbers extends LayerVector implements DenseValues {
    private final Slots slots;

    Numbers(DataType type, Layer layer, int gapWithValue, Slots slots) {
      super(type, layer, gapWithValue);
      this.slots = slots;
    }

    @Override
    public long valuesAddress() {
      return slots.address();
    }

    @Override
    public byte getByte(int index) {
      return Platform.getByte(null, slots.address() + index);
    }

    @Override
    public short getShort(int index) {
      return Platform.getShort(null, slots.address() + (long) index * Short.BYTES);
    }

    @Override
    public int getInt(int index) {
      return Platform.getInt(null, slots.address() + (long) index * Integer.BYTES);
    }

    @Override
    public long getLong(int index) {
      return Platform.getLong(null, slots.address() + (long) index * Long.BYTES);
    }

    @Override
    public float getFloat(int index) {
      return Platform.getFloat(null, slots.address() + (long) index * Float.BYTES);
    }

    @Override
    public double getDouble(int index) {
      return Platform.getDouble(null, slots.address() + (long) index * Double.BYTES);
    }
  }

  /** Strings or binaries, which can also be read as arrays of bytes. */
  static final class Binaries extends LayerVector implements DenseBinaries {
    private final Values values;
    private final Numbers bytes;

    Binaries(DataType type, Layer layer, Values values) {
      super(type, layer, 0);
      this.values = values;
      this.bytes = new Numbers(DataTypes.ByteType, new Layer(0), 0, values.contents);
    }

    private int start(int index) {
      return Platform.getInt(null, values.slots.address() + (long) index * Long.BYTES);
    }

    private int length(int index) {
      long slot = values.slots.address() + (long) index * Long.BYTES;
      return Platform.getInt(null, slot + Integer.BYTES);
    }

    @Override
    public ColumnarArray bytesOf(int index) {
      return new ColumnarArray(bytes, start(index), length(index));
    }

    @Override
    public @Nullable UTF8String getUTF8String(int index) {
      long address = bytes.valuesAddress() + start(index);
      return isNullAt(index) ? null : UTF8String.fromAddress(null, address, length(index));
    }

    @Override
    public byte @Nullable [] getBinary(int index) {
      long address = bytes.valuesAddress() + start(index);
      return isNullAt(index) ? null : Raw.getBytes(address, length(index));
    }
  }

  static final class Lists extends LayerVector {
    private final ColumnVector items;

    Lists(DataType type, Layer layer, int gapWithValue, ColumnVector items) {
      super(type, layer, gapWithValue);
      this.items = items;
    }

    @Override
    public @Nullable ColumnarArray getArray(int index) {
      int start = layer.start(index);
      return isNullAt(index)
          ? null
          : new ColumnarArray(items, start, layer.start(index + 1) - start);
    }
  }

  static final class Structs extends LayerVector {
    private final ColumnVector[] fields;

    Structs(DataType type, Layer layer, int gapWithValue, ColumnVector[] fields) {
      super(type, layer, gapWithValue);
      this.fields = fields;
    }

    @Override
    public ColumnVector getChild(int ordinal) {
      return fields[ordinal];
    }
  }
}
