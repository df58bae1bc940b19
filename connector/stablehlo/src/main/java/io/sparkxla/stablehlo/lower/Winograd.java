package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.lower.PixelSums.Term;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Computes a 3x3 convolution by Winograd's F(2x2, 3x3), which takes 16 products for a tile of four
 * results where the plain sum takes 36.
 *
 * <p>Along one axis, inputs d0 to d3 and weights g0 to g2 give the products m0 = (d0 - d2) g0, m1 =
 * (d1 + d2)(g0 + g1 + g2)/2, m2 = (d2 - d1)(g0 - g1 + g2)/2 and m3 = (d1 - d3) g2. The results are
 * m0 + m1 + m2 and m1 - m2 - m3. Those differences would turn an infinity into NaN, so an image
 * that is not finite takes the plain convolution. The others in its batch keep their rounding.
 */
final class Winograd {
  private static final int TILE = 2;
  private static final int TAPS = 3;
  private static final int PRODUCTS = 4;

  /** The two inputs of each product, and their signs. */
  private static final int[][] INPUTS = {{0, 1, 2, 1}, {2, 2, 1, 3}};

  private static final int[][] INPUT_SIGNS = {{1, 1, 1, 1}, {-1, 1, -1, -1}};

  /** Each product's share of the weights, doubled. */
  private static final int[][] SHARES = {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}};

  // With less, or with more bytes than stay in cache, moving the tiles costs what is saved.
  private static final long MIN_FEATURES = 64;
  private static final long MIN_SIDE = 4;
  private static final long MIN_TILES = 32;
  private static final long MAX_TILE_BYTES = 24L << 20;

  private final ImageConvolution convolution;
  private final Shape result;

  /** The tiles, by image, row and column. */
  private final Shape tiles;

  Winograd(ImageConvolution convolution) {
    this.convolution = convolution;
    this.result = convolution.resultShape();
    this.tiles = Shape.of(result.size(0), (result.size(1) + 1) / TILE, (result.size(2) + 1) / TILE);
  }

  boolean gains() {
    Shape kernel = convolution.kernelShape();
    long tileBytes = PRODUCTS * PRODUCTS * (kernel.size(2) + kernel.size(3)) * Float.BYTES;
    return isPossible()
        && Math.min(kernel.size(2), kernel.size(3)) >= MIN_FEATURES
        && Math.min(result.size(1), result.size(2)) >= MIN_SIDE
        && tiles.elements() >= MIN_TILES
        && tiles.elements() * tileBytes <= MAX_TILE_BYTES;
  }

  private boolean isPossible() {
    Op op = convolution.op();
    return List.of(ElementType.F32, ElementType.BF16).contains(convolution.operandElement())
        && !Products.asksForPrecision(op)
        && convolution.kernelShape().size(0) == TAPS
        && convolution.kernelShape().size(1) == TAPS
        && Arrays.stream(op.longs("window_strides")).allMatch(step -> step == 1)
        && Arrays.stream(op.longs("rhs_dilation")).allMatch(step -> step == 1)
        && Arrays.stream(op.longs("padding")).allMatch(size -> size >= 0);
  }

  void lower(OpBuilder out) {
    // In bfloat16, XLA would pack the kernel's tiles on each run, which takes longer than it saves.
    Value image = Barriers.stored(out, out.convert(convolution.image(out), ElementType.F32));
    Value kernel = out.convert(convolution.kernel(out), ElementType.F32);
    Value products = multiply(out, inputTiles(out, image), kernelTiles(out, kernel));
    Value finite = finiteImages(out, products);
    Value chosen = new Value(new TensorType(ElementType.F32, result));
    List<Region> branches =
        List.of(
            branch(inner -> results(inner, products)),
            branch(
                inner ->
                    inner.select(
                        inner.broadcast(finite, result, 0),
                        results(inner, products),
                        convolution.convolve(inner, image, kernel))));
    out.add(new Op("if", List.of(out.all(finite, 0)), List.of(chosen), Map.of(), branches));
    convolution.finish(out, chosen);
  }

  /** By the product's row and column, then by tile and feature. */
  private Value inputTiles(OpBuilder out, Value image) {
    long height = image.shape().size(1);
    long width = image.shape().size(2);
    return new PixelSums(out, image, tiles.prepend(PRODUCTS).prepend(PRODUCTS))
        .sum(2, height * width, inputTerms(0, height, width), inputTerms(1, width, 1));
  }

  /** Padding is a pixel at the edge with a weight of zero. */
  private List<Term> inputTerms(int side, long size, long step) {
    int count = (int) tiles.size(side + 1);
    long padding = convolution.op().longs("padding")[2 * side];
    return IntStream.range(0, INPUTS.length)
        .mapToObj(
            term -> {
              long[] at = new long[PRODUCTS * count];
              Arrays.setAll(at, i -> (long) TILE * (i % count) + INPUTS[term][i / count] - padding);
              return new Term(
                  new long[] {side, side + 3},
                  i -> Math.max(0, Math.min(size - 1, at[i])) * step,
                  i -> at[i] >= 0 && at[i] < size ? INPUT_SIGNS[term][i / count] : 0);
            })
        .toList();
  }

  /** By the product's row and column, then by input and output feature. */
  private static Value kernelTiles(OpBuilder out, Value kernel) {
    long inputs = kernel.shape().size(2);
    long outputs = kernel.shape().size(3);
    Value taps = out.reshape(kernel, Shape.of(TAPS * TAPS, inputs * outputs));
    Value mixed = out.product(shares(out), taps, ElementType.F32, 0);
    return out.reshape(mixed, Shape.of(PRODUCTS, PRODUCTS, inputs, outputs));
  }

  private static Value shares(OpBuilder out) {
    int taps = TAPS * TAPS;
    long[] fourfold = new long[PRODUCTS * PRODUCTS * taps];
    for (int i = 0; i < fourfold.length; i++) {
      int product = i / taps;
      int tap = i % taps;
      fourfold[i] =
          (long) SHARES[product / PRODUCTS][tap / TAPS] * SHARES[product % PRODUCTS][tap % TAPS];
    }
    TensorType type = TensorType.of(ElementType.I32, PRODUCTS * PRODUCTS, taps);
    Value shares = out.convert(out.constant(Dense.ofLongs(type, fourfold)), ElementType.F32);
    return out.elementwise("multiply", shares, out.filled(shares.tensor(), 0.25));
  }

  private Value multiply(OpBuilder out, Value inputs, Value kernel) {
    Shape matrices = Shape.of(PRODUCTS, PRODUCTS, tiles.elements(), kernel.shape().size(2));
    return out.product(out.reshape(inputs, matrices), kernel, ElementType.F32, 2);
  }

  /**
   * For each image, whether its products are finite. Any one feature shows that of the inputs, and
   * any one product that of the weights.
   */
  private Value finiteImages(OpBuilder out, Value products) {
    long perImage = tiles.size(1) * tiles.size(2);
    Value byImage =
        out.reshape(
            products, Shape.of(PRODUCTS * PRODUCTS, tiles.size(0), perImage, result.size(3)));
    Value oneFeature = out.slice(byImage, 3, 0, 1, 1);
    Value oneProduct = out.slice(out.slice(byImage, 0, 0, 1, 1), 2, 0, 1, 1);
    return out.elementwise("and", allFinite(out, oneFeature), allFinite(out, oneProduct));
  }

  private static Value allFinite(OpBuilder out, Value byImage) {
    TensorType flags = byImage.tensor().withElement(ElementType.BOOL);
    return out.all(out.add("is_finite", flags, Map.of(), byImage), 0, 2, 3);
  }

  private Value results(OpBuilder out, Value products) {
    long columns = tiles.size(2);
    return new PixelSums(out, products, Shape.of(result.size(0), result.size(1), result.size(2)))
        .sum(
            0,
            tiles.size(1) * columns,
            resultTerms(1, PRODUCTS * tiles.elements(), columns),
            resultTerms(2, tiles.elements(), 1));
  }

  private static List<Term> resultTerms(int axis, long productStep, long tileStep) {
    return IntStream.range(0, TAPS)
        .mapToObj(
            term ->
                new Term(
                    new long[] {axis},
                    at -> (at % TILE + term) * productStep + at / TILE * tileStep,
                    at -> term > 0 && at % TILE == 1 ? -1 : 1))
        .toList();
  }

  private static Region branch(Function<OpBuilder, Value> result) {
    OpBuilder inner = new OpBuilder();
    return inner.finish(List.of(), List.of(result.apply(inner)));
  }
}
