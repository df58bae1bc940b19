package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Facts.CurrentRow;
import io.sparkxla.stablehlo.independence.Facts.Hint;
import io.sparkxla.stablehlo.independence.Facts.Parts;
import io.sparkxla.stablehlo.independence.Facts.Range;
import io.sparkxla.stablehlo.independence.Facts.RowIndex;
import io.sparkxla.stablehlo.independence.Facts.Splat;
import io.sparkxla.stablehlo.independence.Layout.Shared;
import io.sparkxla.stablehlo.ir.ElementType;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Follows a row index through what exporters wrap around it: strides and offsets, the wrap-around
 * of negative indices, and bounds checks.
 */
final class IndexArithmetic {
  private final Step step;
  private final Twins twins;

  IndexArithmetic(Step step) {
    this.step = step;
    twins = step.twins();
  }

  /** Whether a type holds every index, so that arithmetic within a {@link Range} cannot wrap. */
  static boolean isWide(ElementType element) {
    return element.isInteger() && element.bits() >= Integer.SIZE;
  }

  /** The facts of an op that gives back one of its operands, or always the same answer. */
  @Nullable Facts simplify() {
    return switch (step.op().name()) {
      case "compare" -> compare(step.operand(0), step.operand(1));
      case "and" -> isBoolean() ? eitherWay((one, other) -> one.isAlways(1) ? other : null) : null;
      case "or" -> eitherWay((one, other) -> one.isAlways(0) ? other : null);
      case "select" -> select(step.operand(0));
      case "maximum" -> eitherWay((index, bound) -> isAbove(index, bound) ? index : null);
      case "minimum" -> eitherWay((index, bound) -> isBelow(index, bound, 0) ? index : null);
      case "clamp" -> clamp(step.operand(0), step.operand(1), step.operand(2));
      default -> null;
    };
  }

  /** What is known of the values of the op's result. */
  @Nullable Hint hint() {
    if (!isWide(step.op().result().tensor().element())) {
      return null;
    }
    return switch (step.op().name()) {
      case "add" -> combine(this::shift, Range::plus);
      case "multiply" -> combine(this::scale, Range::times);
      case "convert" -> convert(step.operand(0));
      default -> null;
    };
  }

  /** The bounds of a tensor's elements at both batch sizes, where they are known. */
  static @Nullable Range rangeOf(Facts facts, Twins twins) {
    Hint hint = facts.hint();
    if (hint instanceof Splat splat && splat.value() == splat.twinValue()) {
      return new Range(splat.value(), splat.value()).ifIndex();
    }
    if (hint instanceof RowIndex index && twins.isStatic()) {
      return new Range(index.offsets().least(), index.greatest(twins.batch()));
    }
    if (hint instanceof Parts parts) {
      Range all = new Range(Long.MAX_VALUE, 0);
      for (Facts part : parts.parts()) {
        Range range = rangeOf(part, twins);
        if (range == null) {
          return null;
        }
        all = new Range(Math.min(all.least(), range.least()), Math.max(all.most(), range.most()));
      }
      return all;
    }
    return hint instanceof Range range ? range : null;
  }

  private @Nullable Hint combine(
      BiFunction<Facts, Facts, @Nullable RowIndex> onIndex, BinaryOperator<Range> onRanges) {
    RowIndex index = eitherWay(onIndex);
    Range first = rangeOf(step.operand(0), twins);
    Range second = rangeOf(step.operand(1), twins);
    return index != null || first == null || second == null
        ? index
        : onRanges.apply(first, second).ifIndex();
  }

  private <T> @Nullable T eitherWay(BiFunction<Facts, Facts, @Nullable T> rule) {
    T result = rule.apply(step.operand(0), step.operand(1));
    return result != null ? result : rule.apply(step.operand(1), step.operand(0));
  }

  private @Nullable RowIndex shift(Facts facts, Facts offset) {
    Range added = rangeOf(offset, twins);
    return facts.hint() instanceof RowIndex index
            && added != null
            && twins.holds(step.op().result(), offset.layout(), index.along())
        ? RowIndex.of(index.along(), index.perRow(), index.offsets().plus(added), twins)
        : null;
  }

  private @Nullable RowIndex scale(Facts facts, Facts factor) {
    Range by = rangeOf(factor, twins);
    return facts.hint() instanceof RowIndex index && by != null && factor.isAlways(by.most())
        ? RowIndex.of(index.along(), index.perRow() * by.most(), index.offsets().times(by), twins)
        : null;
  }

  private @Nullable Hint convert(Facts operand) {
    if (operand.hint() instanceof Splat splat) {
      return ((splat.value() | splat.twinValue()) >>> (Integer.SIZE - 1)) == 0 ? splat : null;
    }
    return isRowNumber(operand) ? operand.hint() : rangeOf(operand, twins);
  }

  private static boolean isRowNumber(Facts facts) {
    return facts.hint() instanceof RowIndex || facts.hint() instanceof CurrentRow;
  }

  private boolean isBoolean() {
    return step.op().result().tensor().element() == ElementType.BOOL;
  }

  private @Nullable Facts select(Facts predicate) {
    if (predicate.isAlways(1)) {
      return step.operand(1);
    }
    return predicate.isAlways(0) ? step.operand(2) : null;
  }

  private @Nullable Facts clamp(Facts low, Facts index, Facts high) {
    return isAbove(index, low) && isBelow(index, high, 0) ? index : null;
  }

  private @Nullable Facts compare(Facts index, Facts bound) {
    String direction = step.op().choice("comparison_direction");
    return switch (direction) {
      case "LT", "GE" -> {
        boolean less = isBelow(index, bound, 1);
        yield less || isAbove(index, bound) ? always(less == direction.equals("LT")) : null;
      }
      case "LE", "GT" -> isBelow(index, bound, 0) ? always(direction.equals("LE")) : null;
      default -> null;
    };
  }

  private Facts always(boolean outcome) {
    long bit = outcome ? 1 : 0;
    return new Facts(Shared.filled(step.op().result().shape()), new Splat(bit, bit));
  }

  /** Whether this is a row index that is never less than the bound. */
  private static boolean isAbove(Facts index, Facts bound) {
    return isRowNumber(index)
        && bound.hint() instanceof Splat splat
        && Math.max(splat.value(), splat.twinValue()) <= 0
        && (bound.layout() instanceof Shared || splat.value() != splat.twinValue());
  }

  /**
   * Whether this is a row index that stays at least {@code margin} under the bound. A bound that
   * does not grow with the batch would be passed at some size.
   */
  private boolean isBelow(Facts index, Facts bound, int margin) {
    return index.hint() instanceof RowIndex rowIndex
        && bound.hint() instanceof Splat splat
        && (twins.isStatic() || splat.value() != splat.twinValue())
        && rowIndex.greatest(twins.batch()) + margin <= splat.value()
        && rowIndex.greatest(twins.twinBatch()) + margin <= splat.twinValue();
  }
}
