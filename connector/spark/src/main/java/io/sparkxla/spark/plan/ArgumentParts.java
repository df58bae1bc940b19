package io.sparkxla.spark.plan;

import static io.sparkxla.spark.plan.Trees.list;

import java.io.Serializable;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import scala.Option;

/**
 * Where the values that a binding takes lie within a call's arguments.
 *
 * <p>A binding reads {@code a} and {@code b}, not {@code array(a, b)}. But Spark must see the
 * arguments as they were written, to match them to {@code GROUP BY}, and may then put a column or a
 * constant in place of any part. So they are taken apart only after optimization.
 *
 * @param paths each value, as extractions from a {@link BoundReference} to an argument
 */
record ArgumentParts(List<Expression> paths) implements Serializable {
  /** Copies in which no node occurs twice, so that a node's identity tells its place. */
  static List<Expression> distinctNodes(List<Expression> arguments) {
    return arguments.stream().map(Expression::clone).toList();
  }

  /**
   * @param arguments from {@link #distinctNodes}
   * @param values nodes of the arguments, fields of such nodes, or literals
   */
  static ArgumentParts locate(List<Expression> arguments, List<Expression> values) {
    IdentityHashMap<Expression, Expression> paths = new IdentityHashMap<>();
    for (int i = 0; i < arguments.size(); i++) {
      Expression argument = arguments.get(i);
      addPaths(argument, new BoundReference(i, argument.dataType(), /* nullable= */ true), paths);
    }
    return new ArgumentParts(values.stream().map(value -> pathOf(value, paths)).toList());
  }

  private static void addPaths(
      Expression node, Expression path, Map<Expression, Expression> paths) {
    paths.put(node, path);
    if (node instanceof Alias alias) {
      addPaths(alias.child(), path, paths);
    } else if (node instanceof Cast cast) {
      addPaths(cast.child(), castBack(path, cast.child().dataType().asNullable()), paths);
    } else if (node instanceof CreateArray array) {
      List<Expression> items = list(array.children());
      for (int i = 0; i < items.size(); i++) {
        Literal index = new Literal(i, DataTypes.IntegerType);
        Expression item = new GetArrayItem(path, index, /* failOnError= */ false);
        addPaths(items.get(i), item, paths);
      }
    } else if (node instanceof CreateNamedStruct struct) {
      List<Expression> fields = list(struct.valExprs());
      for (int i = 0; i < fields.size(); i++) {
        addPaths(fields.get(i), new GetStructField(path, i, Option.empty()), paths);
      }
    }
  }

  /**
   * A widened value may have been rounded past the end of its old type. The legacy cast takes an
   * integer to that end, which rounds the same way again, but would make a decimal null.
   */
  private static Expression castBack(Expression path, DataType type) {
    boolean decimal = type.existsRecursively(part -> part instanceof DecimalType);
    return new Cast(path, type, Option.empty(), decimal ? EvalMode.ANSI() : EvalMode.LEGACY());
  }

  private static Expression pathOf(Expression value, Map<Expression, Expression> paths) {
    Expression path = paths.get(value);
    return path != null ? path : value.mapChildren(child -> pathOf(child, paths));
  }

  /** The values, in the arguments as they now stand. What is built on the spot is never built. */
  List<Expression> in(List<Expression> arguments) {
    return paths.stream().map(path -> follow(path, arguments)).toList();
  }

  private static Expression follow(Expression path, List<Expression> arguments) {
    if (path instanceof BoundReference argument) {
      return arguments.get(argument.ordinal());
    }
    Expression step = path.mapChildren(child -> follow(child, arguments));
    if (step instanceof GetArrayItem item && item.child() instanceof CreateArray array) {
      return array.children().apply((Integer) item.ordinal().eval(null));
    }
    if (step instanceof GetStructField field && field.child() instanceof CreateNamedStruct struct) {
      return struct.valExprs().apply(field.ordinal());
    }
    if (step instanceof Cast back) {
      if (back.child() instanceof Cast widened && hasType(widened.child(), back.dataType())) {
        return widened.child();
      }
      return hasType(back.child(), back.dataType()) ? back.child() : back;
    }
    return step;
  }

  private static boolean hasType(Expression value, DataType nullable) {
    return value.dataType().asNullable().equals(nullable);
  }
}
