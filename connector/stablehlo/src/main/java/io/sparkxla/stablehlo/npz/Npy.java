package io.sparkxla.stablehlo.npz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** One NumPy array file. */
final class Npy {
  private static final String MAGIC = "\u0093NUMPY";
  private static final int MAX_HEADER_BYTES = 1 << 16;
  private static final Pattern DTYPE = Pattern.compile("'descr': *'([<>|=])(\\w+)'");
  private static final Pattern SHAPE = Pattern.compile("'shape': *\\(([\\d, ]*)\\)");
  private static final Pattern COLUMN_MAJOR = Pattern.compile("'fortran_order': *True");

  /** NumPy has no bfloat16, and saves JAX's as two raw bytes. */
  private static final Map<String, ElementType> DTYPES =
      Map.ofEntries(
          Map.entry("b1", ElementType.BOOL),
          Map.entry("i1", ElementType.I8),
          Map.entry("i2", ElementType.I16),
          Map.entry("i4", ElementType.I32),
          Map.entry("i8", ElementType.I64),
          Map.entry("u1", ElementType.U8),
          Map.entry("u2", ElementType.U16),
          Map.entry("u4", ElementType.U32),
          Map.entry("u8", ElementType.U64),
          Map.entry("V2", ElementType.BF16),
          Map.entry("f2", ElementType.F16),
          Map.entry("f4", ElementType.F32),
          Map.entry("f8", ElementType.F64),
          Map.entry("c8", ElementType.C64),
          Map.entry("c16", ElementType.C128));

  private Npy() {}

  static Dense read(InputStream in) throws IOException {
    String header = header(in);
    Matcher dtype = DTYPE.matcher(header);
    ElementType element = dtype.find() ? DTYPES.get(dtype.group(2)) : null;
    if (element == null) {
      throw new IOException("it holds neither numbers nor booleans");
    }
    TensorType type = type(element, header);
    byte[] data = exactly(in, (int) type.bytes());
    if (dtype.group(1).equals(">")) {
      swapBytes(data, element.realPart().bytes());
    }
    boolean columnMajor = COLUMN_MAJOR.matcher(header).find();
    return new Dense(type, ByteBuffer.wrap(columnMajor ? rowMajor(data, type) : data));
  }

  /** Writes a tensor whose data holds every element. */
  static void write(Dense tensor, OutputStream out) throws IOException {
    TensorType type = tensor.type();
    String dtype = dtype(type.element());
    String sizes =
        Arrays.stream(type.shape().sizes()).mapToObj(n -> n + ",").collect(Collectors.joining());
    String fields =
        "{'descr': '<%s', 'fortran_order': False, 'shape': (%s)}".formatted(dtype, sizes);
    String header = fields + " ".repeat(Math.floorMod(-fields.length() - 11, 64)) + "\n";
    String length = "" + (char) (header.length() & 0xFF) + (char) (header.length() >> 8);
    out.write((MAGIC + "\1\0" + length + header).getBytes(ISO_8859_1));
    Channels.newChannel(out).write(tensor.data());
  }

  static String dtype(ElementType element) throws IOException {
    return DTYPES.keySet().stream()
        .filter(name -> DTYPES.get(name) == element)
        .findFirst()
        .orElseThrow(() -> new IOException("NumPy has no type for " + element));
  }

  private static String header(InputStream in) throws IOException {
    byte[] start = exactly(in, MAGIC.length() + 2);
    byte[] field = exactly(in, start[MAGIC.length()] == 1 ? Short.BYTES : Integer.BYTES);
    int length = ByteBuffer.wrap(Arrays.copyOf(field, 4)).order(ByteOrder.LITTLE_ENDIAN).getInt();
    if (!new String(start, ISO_8859_1).startsWith(MAGIC)
        || length < 0
        || length > MAX_HEADER_BYTES) {
      throw new IOException("it is not a NumPy array");
    }
    return new String(exactly(in, length), ISO_8859_1);
  }

  private static TensorType type(ElementType element, String header) throws IOException {
    Matcher shape = SHAPE.matcher(header);
    if (!shape.find()) {
      throw new IOException("it has no shape");
    }
    try {
      long[] sizes =
          Arrays.stream(shape.group(1).split("[, ]+"))
              .filter(size -> !size.isEmpty())
              .mapToLong(Long::parseLong)
              .toArray();
      TensorType type = TensorType.of(element, sizes);
      Math.toIntExact(type.bytes());
      return type;
    } catch (ArithmeticException | NumberFormatException e) {
      throw new IOException("it is over 2 GiB", e);
    }
  }

  private static byte[] exactly(InputStream in, int length) throws IOException {
    byte[] bytes = in.readNBytes(length);
    if (bytes.length < length) {
      throw new IOException("it is cut off");
    }
    return bytes;
  }

  private static void swapBytes(byte[] data, int width) {
    for (int start = 0; start < data.length; start += width) {
      for (int low = start, high = start + width - 1; low < high; low++, high--) {
        byte kept = data[low];
        data[low] = data[high];
        data[high] = kept;
      }
    }
  }

  private static byte[] rowMajor(byte[] data, TensorType type) {
    Shape shape = type.shape();
    int width = type.element().bytes();
    byte[] ordered = new byte[data.length];
    for (int from = 0; from < data.length / width; from++) {
      long rest = from;
      long to = 0;
      for (int axis = 0; axis < shape.rank(); axis++) {
        to = to * shape.size(axis) + rest % shape.size(axis);
        rest /= shape.size(axis);
      }
      System.arraycopy(data, from * width, ordered, (int) to * width, width);
    }
    return ordered;
  }
}
