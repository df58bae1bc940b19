package io.sparkxla.runtime.arrow;

import io.sparkxla.runtime.dlpack.DlTensor;
import io.sparkxla.runtime.memory.AlignedMemory;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.BaseRepeatedValueVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** Builds a vector without nulls around the dense values of a tensor. */
record VectorBuilder(BufferAllocator allocator, TensorType type, Nesting nesting) {
  private static final String CHILD = BaseRepeatedValueVector.DATA_VECTOR_NAME;

  VectorBuilder {
    long count = 1;
    for (int axis = 0; axis < type.rank(); axis++) {
      long size = type.shape().size(axis);
      count *= size;
      if (size > Integer.MAX_VALUE || count > Integer.MAX_VALUE) {
        throw new IllegalArgumentException(
            "%s has more values than an Arrow vector holds".formatted(type));
      }
    }
  }

  /** The vector takes its own reference to {@code values}. */
  FieldVector build(String name, ArrowBuf values) {
    Shape shape = type.rank() == 0 ? Shape.of(1) : type.shape();
    FieldVector vector = field(name, shape.tail()).createVector(allocator);
    Cleanup.runOrClose(vector, () -> load(vector, (int) shape.size(0), shape.tail(), values));
    return vector;
  }

  private Field field(String name, Shape row) {
    if (row.rank() == 0) {
      return new Field(name, ArrowElements.fieldType(type.element()), List.of());
    }
    return switch (nesting) {
      case LIST -> list(name, FieldType.nullable(ArrowType.List.INSTANCE), row.tail());
      case FIXED_SIZE_LIST -> list(name, FieldType.nullable(fixedList(row.size(0))), row.tail());
      case FIXED_SHAPE_TENSOR ->
          list(
              name,
              new FieldType(true, fixedList(row.elements()), null, FixedShapeTensor.metadata(row)),
              Shape.SCALAR);
    };
  }

  private Field list(String name, FieldType listType, Shape childRow) {
    return new Field(name, listType, List.of(field(CHILD, childRow)));
  }

  private static ArrowType fixedList(long size) {
    return new ArrowType.FixedSizeList(Math.toIntExact(size));
  }

  private void load(FieldVector vector, int count, Shape row, ArrowBuf values) {
    ArrowFieldNode node = new ArrowFieldNode(count, /* nullCount= */ 0);
    try (ArrowBuf validity = allValid(count)) {
      if (vector instanceof FixedSizeListVector list) {
        list.loadFieldBuffers(node, List.of(validity));
        load(list.getDataVector(), count * list.getListSize(), Shape.SCALAR, values);
      } else if (vector instanceof ListVector list) {
        int width = (int) row.size(0);
        try (ArrowBuf offsets = offsets(count, width)) {
          list.loadFieldBuffers(node, List.of(validity, offsets));
        }
        load(list.getDataVector(), count * width, row.tail(), values);
      } else {
        vector.loadFieldBuffers(node, List.of(validity, values));
      }
    }
  }

  /**
   * Arrow would set these bits itself, but one checked byte at a time. They come from the C heap,
   * because Arrow's first allocation starts Netty's pools.
   */
  private ArrowBuf allValid(int count) {
    long bytes = (count + Long.SIZE - 1L) / Long.SIZE * Long.BYTES;
    DlTensor bits =
        DlTensor.of(AlignedMemory.INSTANCE.allocate(bytes), TensorType.of(ElementType.U8, bytes));
    ArrowBuf validity = Cleanup.closeOnFailure(bits, () -> TensorAllocation.wrap(bits, allocator));
    long address = validity.memoryAddress();
    Raw.fill(address, bytes, (byte) -1);
    if (count % Long.SIZE != 0) { // Arrow expects the bits of rows that do not exist to be clear
      Raw.putLong(address + bytes - Long.BYTES, (1L << count) - 1);
    }
    return validity;
  }

  private ArrowBuf offsets(int count, int width) {
    ArrowBuf offsets = allocator.buffer((count + 1L) * Integer.BYTES);
    long address = offsets.memoryAddress();
    for (long i = 0; i <= count; i++) {
      Raw.putInt(address + i * Integer.BYTES, (int) i * width);
    }
    return offsets;
  }
}
