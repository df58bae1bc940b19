package io.sparkxla.stablehlo.text;

import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.PackedBooleans;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads constant tensors. No buffer is sized from a type until the text has shown it can fill it.
 */
final class DenseReader {
  private static final int LARGEST_ON_HEAP = 1 << 16;
  private static final int ALIGNMENT_PREFIX = 4;

  private final Cursor in;
  private final TypeReader types;
  private @Nullable Map<String, ByteBuffer> resources;

  DenseReader(Cursor in, TypeReader types) {
    this.in = in;
    this.types = types;
  }

  /** Reads what follows {@code dense}: {@code <values> : type}. */
  Dense dense() {
    int start = in.position();
    in.expect("<");
    if (in.peek() == '"') {
      ByteBuffer bytes = hex();
      in.expect(">");
      return ofBytes(staticType(), bytes, start);
    }
    in.moveTo(start);
    in.skipBrackets();
    int length = in.position() - start;
    TensorType type = staticType();
    int end = in.position();
    in.moveTo(start);
    Dense dense = literal(type, length);
    in.moveTo(end);
    return dense;
  }

  /** Reads what follows {@code dense_resource}: {@code <name> : type}. */
  Dense resource() {
    in.expect("<");
    int start = in.position();
    String name = in.key();
    in.expect(">");
    TensorType type = staticType();
    ByteBuffer blob = resources().get(name);
    if (blob == null || blob.remaining() < ALIGNMENT_PREFIX) {
      throw in.errorAt(
          start,
          "the values of constant '%s' are not in the file. Print the module without eliding large constants, or save it as bytecode"
              .formatted(name));
    }
    return ofBytes(type, blob.duplicate().position(ALIGNMENT_PREFIX).slice(), start);
  }

  /** Reads what follows {@code array}: {@code <i64: 1, 2>}. */
  Dense array() {
    in.expect("<");
    ElementType element = types.element();
    if (element.isComplex()) {
      throw in.expected("an array of integers or floats");
    }
    long[] values =
        in.take(":")
            ? in.separated(() -> scalar(element)).stream().mapToLong(Long::longValue).toArray()
            : new long[0];
    in.expect(">");
    return Dense.ofLongs(TensorType.of(element, values.length), values);
  }

  private TensorType staticType() {
    in.expect(":");
    int start = in.position();
    TensorType type = types.tensor();
    if (!type.shape().isStatic()) {
      throw in.expectedAt(start, "a static type for the constant");
    }
    return type;
  }

  private Dense literal(TensorType type, int textLength) {
    in.expect("<");
    boolean listed = in.peek() == '[';
    long count = listed || in.peek() == '>' ? type.shape().elements() : 1;
    long bytes = count * type.element().bytes();
    if (count > textLength / 2 || bytes > Integer.MAX_VALUE) {
      throw in.expected("the %d values of %s".formatted(count, type));
    }
    ByteBuffer data = allocate((int) bytes);
    if (listed) {
      axis(type, 0, data);
    } else if (count > 0) {
      element(type.element(), data);
    }
    in.expect(">");
    return new Dense(type, data.flip().limit((int) Math.min(bytes, type.bytes())));
  }

  private void axis(TensorType type, int axis, ByteBuffer data) {
    Shape shape = type.shape();
    if (axis == shape.rank()) {
      element(type.element(), data);
      return;
    }
    in.expect("[");
    for (long i = 0; i < shape.size(axis); i++) {
      if (i > 0 && !in.take(",")) {
        throw in.expected("%d values on axis %d of %s".formatted(shape.size(axis), axis, type));
      }
      axis(type, axis + 1, data);
    }
    if (!in.take("]")) {
      throw in.expected("']' to end axis %d of %s".formatted(axis, type));
    }
  }

  private void element(ElementType type, ByteBuffer data) {
    if (type.isComplex()) {
      ElementType part = type.realPart();
      in.expect("(");
      element(part, data);
      in.expect(",");
      element(part, data);
      in.expect(")");
      return;
    }
    long bits = scalar(type);
    for (int i = 0; i < type.bytes(); i++) {
      data.put((byte) (bits >> (8 * i)));
    }
  }

  private long scalar(ElementType type) {
    return Numbers.bits(in, in.position(), Numbers.literal(in), type);
  }

  /** Booleans take a byte each in newer text, and a bit each in older text. */
  private Dense ofBytes(TensorType type, ByteBuffer stored, int start) {
    boolean bool = type.element() == ElementType.BOOL;
    ByteBuffer bytes = bool ? PackedBooleans.unpack(stored, type.shape().elements()) : stored;
    int size = bytes.remaining();
    if (size != type.bytes() && size != type.element().bytes()) {
      throw in.errorAt(
          start, "expected %d bytes for %s, found %d".formatted(type.bytes(), type, size));
    }
    return new Dense(type, bytes);
  }

  private ByteBuffer hex() {
    int start = in.position();
    ByteBuffer digits = in.quoted();
    int length = digits.remaining();
    if (length < 2 || length % 2 != 0 || digits.get(0) != '0' || digits.get(1) != 'x') {
      throw in.expectedAt(start, "\"0x\" and an even number of hex digits");
    }
    ByteBuffer data = allocate(length / 2 - 1);
    try {
      for (int i = 2; i < length; i += 2) {
        int high = HexFormat.fromHexDigit(digits.get(i) & 0xFF);
        data.put((byte) (high << 4 | HexFormat.fromHexDigit(digits.get(i + 1) & 0xFF)));
      }
    } catch (NumberFormatException e) {
      throw in.expectedAt(start + 3 + 2 * data.position(), "two hex digits");
    }
    return data.flip();
  }

  /** The blobs of the section that ends the file, read ahead at the first use of one. */
  private Map<String, ByteBuffer> resources() {
    if (resources == null) {
      Map<String, ByteBuffer> blobs = new HashMap<>();
      int back = in.position();
      if (in.skipPast("{-#") && in.skipPast("dialect_resources") && in.skipPast("builtin")) {
        in.expect(":");
        in.each("{", "}", () -> blobs.put(blobName(), hex()));
      }
      in.moveTo(back);
      resources = blobs;
    }
    return resources;
  }

  private String blobName() {
    String name = in.key();
    in.expect(":");
    return name;
  }

  private static ByteBuffer allocate(int bytes) {
    return bytes > LARGEST_ON_HEAP ? ByteBuffer.allocateDirect(bytes) : ByteBuffer.allocate(bytes);
  }
}
