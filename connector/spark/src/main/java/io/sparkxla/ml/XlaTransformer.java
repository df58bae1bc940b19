package io.sparkxla.ml;

import static org.apache.spark.ml.functions.array_to_vector;
import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.when;

import io.sparkxla.XlaModel;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;

/**
 * A pipeline stage that scores one column of Vectors or arrays with an exported model. A saved
 * pipeline holds a copy of the model and its weights.
 *
 * <pre>{@code
 * new XlaTransformer().setModel("churn.jaxexport").setInputCol("features").setOutputCol("scores")
 * }</pre>
 */
public final class XlaTransformer extends Transformer implements MLWritable {
  private static final long serialVersionUID = 1L;

  private final String uid;
  private final Param<String> model;
  private final Param<String> inputCol;
  private final Param<String> outputCol;
  private final Param<String> outputType;
  private final Param<String> handleInvalid;
  private final StringArrayParam options;

  public XlaTransformer() {
    this(Identifiable.randomUID("xla"));
  }

  public XlaTransformer(String uid) {
    this.uid = uid;
    model = new Param<>(uid, "model", "path of the exported model");
    inputCol = new Param<>(uid, "inputCol", "input column name");
    outputCol = new Param<>(uid, "outputCol", "output column name");
    outputType = choice(uid, "outputType", "auto", "vector", "array");
    handleInvalid = choice(uid, "handleInvalid", "error", "keep");
    options = new StringArrayParam(this, "options", "call options, each name=value");
    setDefault(outputCol, uid + "__output");
    setDefault(outputType, "auto");
    setDefault(handleInvalid, "error");
    setDefault(options, new String[0]);
  }

  public static MLReader<XlaTransformer> read() {
    return new SavedTransformer.Reader();
  }

  public static XlaTransformer load(String path) {
    return read().load(path);
  }

  public Param<String> model() {
    return model;
  }

  public Param<String> inputCol() {
    return inputCol;
  }

  public Param<String> outputCol() {
    return outputCol;
  }

  public Param<String> outputType() {
    return outputType;
  }

  public Param<String> handleInvalid() {
    return handleInvalid;
  }

  public StringArrayParam options() {
    return options;
  }

  /** A path as for {@link XlaModel#at}. */
  public XlaTransformer setModel(String path) {
    return with(model, path);
  }

  public XlaTransformer setInputCol(String name) {
    return with(inputCol, name);
  }

  public XlaTransformer setOutputCol(String name) {
    return with(outputCol, name);
  }

  /**
   * {@code vector}; {@code array}, the result as the SQL function gives it; or {@code auto}, the
   * default: a Vector if the input is one and the model gives one flat array.
   */
  public XlaTransformer setOutputType(String type) {
    return with(outputType, type);
  }

  /** {@code error}, the default, fails on a bad row; {@code keep} gives it a null result. */
  public XlaTransformer setHandleInvalid(String handling) {
    return with(handleInvalid, handling);
  }

  /** Sets one option of the call, as {@link XlaModel#option} does. */
  public XlaTransformer setOption(String name, Object value) {
    Map<String, String> all = getOptions();
    all.put(name, value.toString());
    return with(
        options,
        all.entrySet().stream().map(e -> e.getKey() + "=" + e.getValue()).toArray(String[]::new));
  }

  public String getModel() {
    return getOrDefault(model);
  }

  public String getInputCol() {
    return getOrDefault(inputCol);
  }

  public String getOutputCol() {
    return getOrDefault(outputCol);
  }

  /** A copy of the options. Names are case-insensitive. */
  public Map<String, String> getOptions() {
    Map<String, String> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String option : getOrDefault(options)) {
      String[] parts = option.split("=", 2);
      if (parts.length != 2) {
        throw new IllegalArgumentException("Expected an option as name=value, found " + option);
      }
      all.put(parts[0], parts[1]);
    }
    return all;
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    String output = getOutputCol();
    if (Arrays.stream(dataset.columns()).anyMatch(output::equalsIgnoreCase)) {
      throw new IllegalArgumentException("Output column " + output + " already exists.");
    }
    Column input = dataset.col(getInputCol());
    Dataset<Row> scored = dataset.withColumn(output, score(input));
    DataType inputType = dataset.select(input).schema().apply(0).dataType();
    DataType resultType = scored.schema().apply(output).dataType();
    if (!givesVector(inputType, resultType)) {
      return scored;
    }
    Column result = scored.col(QuotingUtils.quoteIdentifier(output));
    Column values = isFlatArray(resultType) ? result : array(result);
    return scored.withColumn(output, when(result.isNotNull(), array_to_vector(values)));
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return transform(SparkSession.active().createDataFrame(List.<Row>of(), schema)).schema();
  }

  @Override
  public XlaTransformer copy(ParamMap extra) {
    return defaultCopy(extra);
  }

  @Override
  public String uid() {
    return uid;
  }

  @Override
  public MLWriter write() {
    return new SavedTransformer.Writer(this);
  }

  @Override
  public void save(String path) throws IOException {
    write().save(path);
  }

  private Column score(Column input) {
    XlaModel call = XlaModel.at(getModel()).options(getOptions());
    return getOrDefault(handleInvalid).equals("keep")
        ? call.tryPredict(input)
        : call.predict(input);
  }

  private boolean givesVector(DataType input, DataType result) {
    String type = getOrDefault(outputType);
    if (type.equals("auto")) {
      return input.equals(SQLDataTypes.VectorType()) && isFlatArray(result);
    }
    if (type.equals("vector") && !isFlatArray(result) && !(result instanceof NumericType)) {
      throw new IllegalArgumentException(
          "outputType is vector, but %s gives %s. A Vector holds one number or one flat array."
              .formatted(getModel(), result.simpleString()));
    }
    return type.equals("vector");
  }

  private static boolean isFlatArray(DataType type) {
    return type instanceof ArrayType array && array.elementType() instanceof NumericType;
  }

  private <T> XlaTransformer with(Param<T> param, T value) {
    set(param, value);
    return this;
  }

  private static Param<String> choice(String uid, String name, String... choices) {
    String doc = "one of " + String.join(", ", choices);
    return new Param<>(uid, name, doc, ParamValidators.inArray(List.of(choices)));
  }
}
