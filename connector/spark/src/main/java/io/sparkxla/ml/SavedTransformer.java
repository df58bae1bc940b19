package io.sparkxla.ml;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sparkxla.runtime.engine.Sha256;
import io.sparkxla.spark.models.ModelPaths;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.Properties;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.DefaultParamsWriter;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils$;

/**
 * The stored form of an {@link XlaTransformer}. Version 1:
 *
 * <pre>
 * metadata/       the params, as Spark writes them
 * data/model      the model file
 * data/weights    the weights file, if there is one
 * data/manifest   properties: "version", and the SHA-256 of each file; written last
 * </pre>
 */
final class SavedTransformer {
  private static final String VERSION = "1";
  private static final String MODEL = "model";
  private static final String WEIGHTS = "weights";
  private static final String MANIFEST = "manifest";

  private final SparkSession session;
  private final Path data;

  private SavedTransformer(SparkSession session, String folder) {
    this.session = session;
    this.data = new Path(folder, "data");
  }

  static final class Writer extends MLWriter {
    private final XlaTransformer stage;

    Writer(XlaTransformer stage) {
      this.stage = stage;
    }

    @Override
    public void saveImpl(String folder) {
      XlaTransformer stored = stage.copy(ParamMap.empty()).setModel(MODEL);
      if (stage.getOptions().containsKey(WEIGHTS)) {
        stored.setOption(WEIGHTS, WEIGHTS);
      }
      new DefaultParamsWriter(stored).session(sparkSession()).saveImpl(folder);
      try {
        new SavedTransformer(sparkSession(), folder).writeFiles(stage);
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot save %s: %s".formatted(folder, e.getMessage()), e);
      }
    }
  }

  static final class Reader extends MLReader<XlaTransformer> {
    @Override
    public XlaTransformer load(String folder) {
      try {
        SavedTransformer saved = new SavedTransformer(sparkSession(), folder);
        Properties manifest = saved.readManifest();
        XlaTransformer stage =
            new DefaultParamsReader<XlaTransformer>().session(sparkSession()).load(folder);
        stage.setModel(saved.copyToDriver(MODEL, manifest));
        if (manifest.containsKey(WEIGHTS)) {
          stage.setOption(WEIGHTS, saved.copyToDriver(WEIGHTS, manifest));
        }
        return stage;
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot load %s: %s".formatted(folder, e.getMessage()), e);
      }
    }
  }

  /** Loaded files, by hash. Spark deletes the folder at exit. */
  private static final class Loaded {
    static final java.nio.file.Path FOLDER = Utils$.MODULE$.createTempDir().toPath();
  }

  private void writeFiles(XlaTransformer stage) throws IOException {
    String manifest = "version=" + VERSION + "\n" + store(stage.getModel(), MODEL);
    String weights = stage.getOptions().get(WEIGHTS);
    if (weights != null) {
      manifest += store(weights, WEIGHTS);
    }
    try (OutputStream out = fileSystem(data).create(new Path(data, MANIFEST))) {
      out.write(manifest.getBytes(UTF_8));
    }
  }

  /** Returns the file's line of the manifest. */
  private String store(String source, String name) throws IOException {
    Path origin = ModelPaths.find(session, source);
    try (OutputStream out = fileSystem(data).create(new Path(data, name))) {
      return name + "=" + copy(origin, out) + "\n";
    }
  }

  private Properties readManifest() throws IOException {
    Properties manifest = new Properties();
    try (InputStream in = fileSystem(data).open(new Path(data, MANIFEST))) {
      manifest.load(in);
    }
    if (!VERSION.equals(manifest.getProperty("version"))) {
      throw new IOException(
          "it has format version %s, and this release of spark-xla reads version %s"
              .formatted(manifest.getProperty("version"), VERSION));
    }
    return manifest;
  }

  /**
   * A loaded stage must outlive its folder: Spark deletes that before it saves a pipeline over it.
   */
  private String copyToDriver(String name, Properties manifest) throws IOException {
    java.nio.file.Path part = Files.createTempFile(Loaded.FOLDER, name, ".part");
    try {
      String hash;
      try (OutputStream out = Files.newOutputStream(part)) {
        hash = copy(new Path(data, name), out);
      }
      if (!hash.equals(manifest.getProperty(name))) {
        throw new IOException(
            "data/%s is damaged: expected SHA-256 %s, found %s"
                .formatted(name, manifest.getProperty(name), hash));
      }
      java.nio.file.Path file = Files.createDirectories(Loaded.FOLDER.resolve(hash)).resolve(name);
      return new Path(Files.move(part, file, StandardCopyOption.ATOMIC_MOVE).toUri()).toString();
    } finally {
      Files.deleteIfExists(part);
    }
  }

  /** Returns the SHA-256 of what was copied. */
  private String copy(Path source, OutputStream out) throws IOException {
    try (InputStream in = fileSystem(source).open(source)) {
      return Sha256.copy(in, out::write);
    }
  }

  private FileSystem fileSystem(Path file) throws IOException {
    return ModelPaths.fileSystem(file, session.sessionState().newHadoopConf());
  }
}
