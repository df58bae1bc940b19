package io.sparkxla.stablehlo;

import io.sparkxla.stablehlo.ir.Shape;
import java.io.Serializable;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

/**
 * The size of one axis in a signature: a number, or an expression over symbols such as {@code 2*b}.
 * Two are equal when their expressions are, whatever their bounds.
 */
public final class Dim implements Serializable {
  private static final long serialVersionUID = 1L;

  private final SizeExpression expression;
  private final long bound;

  private Dim(SizeExpression expression, long bound) {
    this.expression = expression;
    this.bound = bound;
  }

  public static Dim fixed(long size) {
    return new Dim(new SizeExpression.Literal(size), Long.MAX_VALUE);
  }

  static Dim symbol(String name) {
    return new Dim(new SizeExpression.Symbol(name), Long.MAX_VALUE);
  }

  /** Parses a size as JAX writes it: {@code 3}, {@code s + 1}, {@code floordiv(h, 2)}. */
  public static Dim parse(String text) {
    List<Dim> dims = parseList(text);
    if (dims.size() != 1) {
      throw new ModelException("Expected one size, found '%s'".formatted(text));
    }
    return dims.get(0);
  }

  static List<Dim> parseList(String text) {
    return SizeParser.parse(text).stream().map(size -> new Dim(size, Long.MAX_VALUE)).toList();
  }

  static Shape shape(List<Dim> dims) {
    return Shape.of(
        dims.stream().mapToLong(dim -> dim.isFixed() ? dim.size() : Shape.DYNAMIC).toArray());
  }

  /** This size, never above the given one. */
  Dim atMost(long limit) {
    return new Dim(expression, limit);
  }

  public OptionalLong bound() {
    return bound == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(bound);
  }

  public boolean isFixed() {
    return symbols().isEmpty();
  }

  /** Whether this is one bare symbol, which {@link #toString} then gives. */
  boolean isSymbol() {
    return expression instanceof SizeExpression.Symbol;
  }

  /** The size of a fixed axis. */
  public long size() {
    return evaluate(Map.of());
  }

  public Set<String> symbols() {
    Set<String> symbols = new LinkedHashSet<>();
    expression.addSymbols(symbols);
    return symbols;
  }

  /** This size with some of its symbols fixed. */
  Dim given(Map<String, Long> symbols) {
    return symbols.keySet().containsAll(symbols())
        ? fixed(evaluate(symbols))
        : new Dim(expression.given(symbols), bound);
  }

  /** Throws {@link ShapeException} when a symbol has no value. */
  long evaluate(Map<String, Long> symbols) {
    try {
      return expression.evaluate(symbols);
    } catch (ArithmeticException e) {
      throw new ShapeException("Cannot compute the size %s for %s".formatted(this, symbols));
    }
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Dim dim && expression.equals(dim.expression);
  }

  @Override
  public int hashCode() {
    return expression.hashCode();
  }

  @Override
  public String toString() {
    return expression.toString();
  }
}
