package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;

/** How a tensor relates to the rows of the batch. */
sealed interface Layout {

  /**
   * Depends on no row. Its size may depend on the batch size only on axes where it is constant.
   *
   * @param constantAlong spans along which its elements repeat
   */
  record Shared(Set<Span> constantAlong) implements Layout {
    static final Shared ARBITRARY = new Shared(Set.of());

    /** A tensor whose elements are all the same. */
    static Shared filled(Shape shape) {
      Set<Span> spans = new HashSet<>();
      for (int axis = 0; axis < shape.rank(); axis++) {
        if (shape.size(axis) > 1) {
          spans.add(Span.whole(axis, shape.size(axis)));
        }
      }
      return new Shared(spans);
    }

    boolean isConstantAlong(Span span) {
      return constantAlong.stream().anyMatch(constant -> constant.covers(span));
    }

    Shared varyingAlong(int axis) {
      return new Shared(
          constantAlong.stream().filter(span -> span.axis() != axis).collect(Collectors.toSet()));
    }

    Shared overlap(Shared other) {
      if (equals(other)) {
        return this;
      }
      Set<Span> both = new HashSet<>();
      for (Span span : constantAlong) {
        other.constantAlong.forEach(second -> span.overlap(second).ifPresent(both::add));
      }
      return new Shared(both);
    }
  }

  /**
   * Position p along the axis belongs to row {@code p / inner % batch}, and holds what that row
   * would give alone.
   */
  record Rows(int axis, long inner) implements Layout {
    static final Rows BATCH_FIRST = new Rows(0, 1);

    Span span(long batch) {
      return new Span(axis, inner, inner * batch);
    }
  }

  /** May depend on other rows, a row's position or the batch size. */
  record Mixed(String reason) implements Layout {
    /** Puts the blame on an op; the fault continues a sentence that starts with its name. */
    static Mixed by(Op op, String fault) {
      return new Mixed("the op '%s' %s".formatted(op.label(), fault));
    }

    static Mixed bySize(Op op) {
      return by(op, "gives a row a different result when the batch size changes");
    }
  }
}
