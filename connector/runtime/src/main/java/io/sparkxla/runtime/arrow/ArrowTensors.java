package io.sparkxla.runtime.arrow;

import io.sparkxla.runtime.Internal;
import io.sparkxla.runtime.dlpack.CopyMode;
import io.sparkxla.runtime.dlpack.CopyReason;
import io.sparkxla.runtime.dlpack.DlDevice;
import io.sparkxla.runtime.dlpack.DlTensor;
import io.sparkxla.runtime.dlpack.Handover;
import io.sparkxla.runtime.memory.AlignedMemory;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.HostBuffer;
import io.sparkxla.runtime.memory.HostMemory;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Converts between Arrow vectors and DLPack tensors. Axis 0 is the rows, and lists hold the other
 * axes. A tensor that is passed in is consumed. A vector that is passed in stays the caller's, who
 * may close it at once, but must not write to it while a tensor shares its memory. Thread-safe.
 */
public final class ArrowTensors {
  private static final String DEFAULT_NAME = "tensor";

  private final BufferAllocator allocator;

  /**
   * @param allocator accounts for the vectors made here, and holds their offsets
   */
  public ArrowTensors(BufferAllocator allocator) {
    this.allocator = allocator;
  }

  /** The address of the first value, looking through lists. */
  @Internal
  public static long address(FieldVector vector) {
    FieldVector level = VectorLayout.storage(vector);
    return level.getChildrenFromFields().isEmpty()
        ? level.getDataBuffer().memoryAddress()
        : address(level.getChildrenFromFields().get(0));
  }

  /**
   * Allocates a vector whose values XLA can share, or, in pinned memory, upload in one DMA. It has
   * all its rows and no nulls, and its values are uninitialized.
   */
  public FieldVector allocate(TensorType type, HostMemory memory) {
    return toVector(DlTensor.of(memory.allocate(type.bytes()), type), CopyMode.NEVER).value();
  }

  /**
   * Gives a tensor that is read-only unless it is a copy.
   *
   * @throws IllegalArgumentException if the vector holds nulls, ragged lists or other than numbers
   *     and booleans
   */
  public Handover<DlTensor> toTensor(FieldVector vector, CopyMode mode) {
    VectorLayout layout = new VectorLayout(vector);
    if (layout.values() instanceof BitVector bits) {
      CopyReason reason = mode.decide("vector '" + vector.getName() + "'", CopyReason.BIT_PACKED);
      return Handover.of(unpack(bits, layout).toDense(1, CopyMode.IF_NEEDED).value(), reason);
    }
    DlTensor shared = share(layout);
    return mode == CopyMode.ALWAYS ? shared.toDense(1, mode) : Handover.of(shared, null);
  }

  /** One tensor per column, by name and in order. The caller closes each. */
  public Map<String, Handover<DlTensor>> toTensors(VectorSchemaRoot batch, CopyMode mode) {
    Map<String, Handover<DlTensor>> tensors = new LinkedHashMap<>();
    Cleanup.runOrClose(
        () -> Cleanup.closeAll(tensors.values()),
        () -> {
          for (FieldVector column : batch.getFieldVectors()) {
            if (tensors.containsKey(column.getName())) {
              throw new IllegalArgumentException(
                  "The batch has two columns named '%s'".formatted(column.getName()));
            }
            tensors.put(column.getName(), toTensor(column, mode));
          }
        });
    return tensors;
  }

  /** As {@link #toVector(String, DlTensor, Nesting, CopyMode)}, with fixed-size lists. */
  public Handover<FieldVector> toVector(DlTensor tensor, CopyMode mode) {
    return toVector(DEFAULT_NAME, tensor, Nesting.FIXED_SIZE_LIST, mode);
  }

  /**
   * Consumes a host tensor. A scalar gives one row. Arrow has no read-only flag: as with any
   * imported vector, write to the result only if the tensor was writable or has been copied.
   */
  public Handover<FieldVector> toVector(
      String name, DlTensor tensor, Nesting nesting, CopyMode mode) {
    int alignment = Math.min(Long.BYTES, tensor.type().element().bytes());
    Handover<DlTensor> dense = tensor.toDense(alignment, mode);
    try (ArrowBuf values =
        Cleanup.closeOnFailure(dense, () -> TensorAllocation.wrap(dense.value(), allocator))) {
      FieldVector vector = new VectorBuilder(allocator, tensor.type(), nesting).build(name, values);
      return new Handover<>(vector, dense.copyReason());
    }
  }

  /**
   * Consumes host tensors with equal numbers of rows, and makes them columns in the map's order.
   * The reason reported is that of the first column that was copied.
   */
  public Handover<VectorSchemaRoot> toBatch(
      Map<String, DlTensor> columns, Nesting nesting, CopyMode mode) {
    List<Handover<FieldVector>> made = new ArrayList<>();
    try {
      return Cleanup.closeOnFailure(
          () -> Cleanup.closeAll(made),
          () -> {
            columns.forEach((name, tensor) -> made.add(toVector(name, tensor, nesting, mode)));
            Optional<CopyReason> reason =
                made.stream().flatMap(column -> column.copyReason().stream()).findFirst();
            return new Handover<>(batch(made.stream().map(Handover::value).toList()), reason);
          });
    } finally {
      Cleanup.closeAll(columns.values());
    }
  }

  private static VectorSchemaRoot batch(List<FieldVector> columns) {
    for (FieldVector column : columns) {
      if (column.getValueCount() != columns.get(0).getValueCount()) {
        throw new IllegalArgumentException(
            "Cannot make a batch: column '%s' has %d rows, expected %d"
                .formatted(
                    column.getName(), column.getValueCount(), columns.get(0).getValueCount()));
      }
    }
    return new VectorSchemaRoot(columns);
  }

  private static DlTensor share(VectorLayout layout) {
    ArrowBuf data = layout.values().getDataBuffer();
    TensorType type = layout.type();
    long address = data.memoryAddress() + layout.start() * type.element().bytes();
    data.getReferenceManager().retain();
    return DlTensor.wrap(address, type, layout.strides(), TensorAllocation.device(data), data);
  }

  private static DlTensor unpack(BitVector bits, VectorLayout layout) {
    TensorType type = layout.type();
    HostBuffer bytes = AlignedMemory.INSTANCE.allocate(type.bytes());
    long from = bits.getDataBuffer().memoryAddress();
    long to = bytes.address();
    for (long i = 0; i < bytes.bytes(); i++) {
      long bit = layout.start() + i;
      Raw.putByte(to + i, (byte) (Raw.getByte(from + bit / Byte.SIZE) >> (bit % Byte.SIZE) & 1));
    }
    return DlTensor.wrap(to, type, layout.strides(), DlDevice.CPU, bytes).assumeWritable();
  }
}
