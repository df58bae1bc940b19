package io.sparkxla.spark.models;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkFiles;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;

/** Finds the file that a user's model or weights path means. Runs on the driver. */
public final class ModelPaths {
  private static final Pattern SCHEME = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]+:/");

  private ModelPaths() {}

  /**
   * The first place that holds this file: a Hadoop URI is itself; any other path is the name of a
   * file added to Spark, then on the default file system, then on the driver's disk.
   *
   * @throws FileNotFoundException whose message is the path and the places that were tried
   */
  public static Path find(SparkSession session, String path) throws IOException {
    return find(session, session.sessionState().newHadoopConf(), path);
  }

  static Path find(SparkSession session, Configuration hadoop, String path) throws IOException {
    List<Path> places = places(session, hadoop, path);
    for (Path place : places) {
      if (fileSystem(place, hadoop).exists(place)) {
        return place;
      }
    }
    List<Path> own =
        places.stream()
            .filter(place -> !place.toUri().getPath().startsWith(SparkFiles.getRootDirectory()))
            .toList();
    throw new FileNotFoundException(
        SCHEME.matcher(path).lookingAt() ? path : path + " (tried --files and " + own + ")");
  }

  /** Ignores Hadoop's local checksum files, which go stale when another tool replaces a model. */
  public static FileSystem fileSystem(Path file, Configuration hadoop) throws IOException {
    FileSystem system = file.getFileSystem(hadoop);
    return system instanceof LocalFileSystem local ? local.getRawFileSystem() : system;
  }

  private static List<Path> places(SparkSession session, Configuration hadoop, String path)
      throws IOException {
    if (SCHEME.matcher(path).lookingAt()) {
      return readings(path);
    }
    List<Path> places = new ArrayList<>();
    if (!new File(path).isAbsolute() && !path.contains("..")) {
      places.addAll(addedFiles((org.apache.spark.sql.classic.SparkSession) session, path));
    }
    places.add(FileSystem.get(hadoop).makeQualified(new Path(null, null, path)));
    places.add(onDriver(new File(path)));
    return places.stream().distinct().toList();
  }

  /** Hadoop takes a percent sign literally, but Java and Python write URIs with escapes. */
  private static List<Path> readings(String uri) {
    try {
      return Stream.of(new Path(uri), new Path(new URI(uri))).distinct().toList();
    } catch (URISyntaxException e) {
      return List.of(new Path(uri));
    }
  }

  /** The session's own files, such as a Connect client's artifacts, hide the application's. */
  private static List<Path> addedFiles(
      org.apache.spark.sql.classic.SparkSession session, String name) {
    File root = new File(SparkFiles.getRootDirectory());
    List<Path> places = new ArrayList<>();
    places.add(onDriver(new File(new File(root, session.sessionUUID()), name)));
    places.add(onDriver(new File(root, name)));
    // YARN distributes --files itself, and a driver outside the cluster gets no copy.
    for (String file :
        session.sparkContext().conf().get("spark.yarn.dist.files", "").split(",", 0)) {
      URI uri = Utils.resolveURI(file);
      Path source = new Path(uri.getScheme(), uri.getAuthority(), uri.getPath());
      String alias = uri.getFragment() == null ? source.getName() : uri.getFragment();
      if (!file.isEmpty() && alias.equals(name) && !"local".equals(uri.getScheme())) {
        places.add(source);
      }
    }
    return places;
  }

  private static Path onDriver(File file) {
    return new Path(file.getAbsoluteFile().toURI());
  }
}
