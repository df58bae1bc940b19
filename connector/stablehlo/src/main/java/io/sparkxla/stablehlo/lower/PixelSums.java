package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/**
 * Makes each pixel of a grid a weighted sum of a few pixels of another tensor. Pixels are gathered
 * by number, so XLA makes one vectorized loop of it, where slices and transposes would take many.
 */
final class PixelSums {
  /**
   * One term of the sums along the height or the width. Both functions take a place in the table,
   * which spans some axes of the grid in row-major order.
   *
   * @param offset what the place adds to the number of the pixel that is read
   */
  record Term(long[] axes, IntToLongFunction offset, IntToLongFunction weight) {}

  private final OpBuilder out;
  private final Value pixels;
  private final Shape grid;
  private final TensorType type;

  /** The source's last axis holds the features, and its other axes number the pixels. */
  PixelSums(OpBuilder out, Value source, Shape grid) {
    long features = source.shape().size(source.shape().rank() - 1);
    long[] sizes = Arrays.copyOf(grid.sizes(), grid.rank() + 1);
    sizes[grid.rank()] = features;
    this.out = out;
    this.pixels = out.reshape(source, Shape.of(source.shape().elements() / features, features));
    this.grid = grid;
    this.type = source.tensor().withShape(Shape.of(sizes));
  }

  /** Sums every pair of a row's term and a column's. Images lie {@code imageStep} pixels apart. */
  Value sum(int batchAxis, long imageStep, List<Term> rows, List<Term> columns) {
    Value images = table(new long[] {batchAxis}, image -> image * imageStep, grid, ElementType.I32);
    return total(
        rows.stream().map(row -> weigh(row, across(shift(images, row), columns))).toList());
  }

  private Value across(Value numbers, List<Term> columns) {
    return total(columns.stream().map(each -> weigh(each, gather(shift(numbers, each)))).toList());
  }

  private Value total(List<Value> terms) {
    return terms.stream().reduce((sum, next) -> out.elementwise("add", sum, next)).orElseThrow();
  }

  private Value shift(Value numbers, Term term) {
    return out.elementwise("add", numbers, table(term.axes, term.offset, grid, ElementType.I32));
  }

  private Value weigh(Term term, Value value) {
    Value weights = table(term.axes, term.weight, type.shape(), type.element());
    return out.elementwise("multiply", value, weights);
  }

  private Value table(long[] axes, IntToLongFunction entry, Shape spread, ElementType element) {
    Shape shape = Axes.pick(grid, axes);
    long[] entries = IntStream.range(0, (int) shape.elements()).mapToLong(entry).toArray();
    Value table = out.constant(Dense.ofLongs(new TensorType(ElementType.I32, shape), entries));
    return out.broadcast(out.convert(table, element), spread, axes);
  }

  private Value gather(Value numbers) {
    Map<String, Attribute> attributes =
        Map.of(
            "offset_dims", Dense.ofLongs(grid.rank()),
            "collapsed_slice_dims", Dense.ofLongs(0),
            "start_index_map", Dense.ofLongs(0),
            "index_vector_dim", Attribute.Int.of(grid.rank()),
            "slice_sizes", Dense.ofLongs(1, pixels.shape().size(1)));
    return out.add("gather", type, attributes, pixels, numbers);
  }
}
