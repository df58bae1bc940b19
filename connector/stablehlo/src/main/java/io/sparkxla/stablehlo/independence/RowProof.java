package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.independence.Layout.Rows;
import io.sparkxla.stablehlo.independence.Layout.Shared;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.specialize.Specializer.Trace;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Proves that a program keeps its rows apart, by comparing it at two batch sizes. */
public final class RowProof {
  /** A model, specialized for batches of this size. */
  public record Batch(int size, Trace trace) {}

  private RowProof() {}

  /**
   * Why a row might not get in the larger batch what it gets in the smaller, as a clause that names
   * the op at fault; empty if it always does.
   *
   * @param larger of two rows or more; the same as {@code smaller} for a static batch size
   * @param batched for each argument of the program, whether its axis 0 lists the rows
   * @param outputNames one for each result of the program
   */
  public static Optional<String> fault(
      Batch larger, Batch smaller, List<Boolean> batched, List<String> outputNames) {
    Twins twins =
        Twins.pair(larger.trace(), larger.size(), smaller.trace(), smaller.size()).orElse(null);
    if (twins == null) {
      return Optional.of("the op 'case' or 'if' chooses its branch by the batch size");
    }
    List<Facts> arguments =
        batched.stream()
            .map(rows -> new Facts(rows ? Rows.BATCH_FIRST : Shared.ARBITRARY))
            .toList();
    List<Facts> results = new RowFlow(twins).run(twins.body(), arguments);
    return IntStream.range(0, results.size())
        .mapToObj(i -> outputFault(twins, i, outputNames.get(i), results.get(i).layout()))
        .flatMap(Optional::stream)
        .findFirst();
  }

  private static Optional<String> outputFault(Twins twins, int output, String name, Layout layout) {
    if (layout instanceof Mixed mixed) {
      return Optional.of(mixed.reason());
    }
    Value value = twins.body().returned().get(output);
    boolean onePerRow = value.shape().rank() > 0 && value.shape().size(0) == twins.batch();
    if (onePerRow && twins.holds(value, layout, Rows.BATCH_FIRST)) {
      return Optional.empty();
    }
    String source =
        twins.body().ops().stream()
            .filter(op -> op.results().contains(value))
            .map(op -> "the op '%s' gives".formatted(op.label()))
            .findFirst()
            .orElse("an input becomes");
    String fault =
        onePerRow && layout instanceof Shared
            ? "whose values depend on a row's position in the batch"
            : "whose axis 0 does not list the rows";
    return Optional.of("%s output '%s', %s".formatted(source, name, fault));
  }
}
