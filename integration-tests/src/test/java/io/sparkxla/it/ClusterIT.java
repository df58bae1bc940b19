package io.sparkxla.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.apache.spark.launcher.JavaModuleOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@link ClusterJob} under spark-submit, with two executor JVMs and nothing but {@code --jars}. */
class ClusterIT {
  private static final String JAR = System.getProperty("spark-xla.jar");
  private static final String QUICK_JVM = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1";

  /** The sum of the row, plus the last element of the weights. */
  private static final String BIASED =
      """
      func.func @main(%bias: tensor<SIZExf32> loc("bias"), %x: tensor<?x2xf32> loc("x")) -> tensor<?xf32> {
        %slice = stablehlo.slice %bias [LAST:SIZE] : (tensor<SIZExf32>) -> tensor<1xf32>
        %last = stablehlo.reshape %slice : (tensor<1xf32>) -> tensor<f32>
        %zero = stablehlo.constant dense<0.0> : tensor<f32>
        %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
            : (tensor<?x2xf32>, tensor<f32>) -> tensor<?xf32>
        %rows = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x2xf32>) -> tensor<i32>
        %shape = stablehlo.reshape %rows : (tensor<i32>) -> tensor<1xi32>
        %each = stablehlo.dynamic_broadcast_in_dim %last, %shape, dims = []
            : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
        %y = stablehlo.add %sum, %each : tensor<?xf32>
        return %y : tensor<?xf32>
      }
      """;

  @TempDir private Path folder;

  @Test
  void executorsGetTheDriversModelAndSurviveLosingOne() throws Exception {
    assertJobSucceeds(/* weightCount= */ 1_000, QUICK_JVM);
  }

  @Test
  @Tag("heavy")
  void weightsOver2GiBReachExecutorsWithSmallHeaps() throws Exception {
    assertJobSucceeds(/* weightCount= */ 560_000_000, "-XX:+UseSerialGC");
  }

  private void assertJobSucceeds(long weightCount, String jvmOptions) throws Exception {
    Models.write(
        folder,
        "biased.mlir",
        BIASED.replace("SIZE", "" + weightCount).replace("LAST", "" + (weightCount - 1)));
    writeWeights(weightCount);

    Properties findings = submit(jvmOptions);

    assertThat(folder.resolve("killed")).exists();
    assertThat(findings)
        .containsEntry("driverOnly", "true")
        .containsEntry("driverOnly.processes", "2")
        .containsEntry("killed", "true")
        .containsEntry("again", "true")
        .containsEntry("files", "true")
        .containsEntry("leasedAfter", findings.getProperty("leasedBefore"))
        .containsEntry("computeThreads", "1")
        .containsEntry("driverHasPlugin", "false");
  }

  /** Zeros, then 100. */
  private void writeWeights(long count) throws IOException {
    byte[] header =
        "{\"bias\":{\"dtype\":\"F32\",\"shape\":[%d],\"data_offsets\":[0,%d]}}"
            .formatted(count, 4 * count)
            .getBytes(UTF_8);
    try (FileChannel file =
        FileChannel.open(folder.resolve("bias.safetensors"), CREATE_NEW, WRITE)) {
      file.write(littleEndian(8 + header.length).putLong(header.length).put(header).flip());
      file.write(littleEndian(4).putFloat(100).flip(), file.size() + 4 * (count - 1));
    }
  }

  private static ByteBuffer littleEndian(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private Properties submit(String jvmOptions) throws Exception {
    Path home = sparkHome();
    Path log = folder.resolve("log");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of((jvmOptions + " -Xmx1g " + JavaModuleOptions.defaultModuleOptions()).split(" ")));
    command.addAll(List.of("-cp", home + "/jars/*", "org.apache.spark.deploy.SparkSubmit"));
    command.addAll(List.of("--master", "local-cluster[2,1,1024]", "--jars", JAR));
    command.addAll(List.of("--files", Models.write(folder, "sum.mlir", Models.sum()).toString()));
    command.addAll(List.of("--conf", "spark.ui.enabled=false", "--conf", "spark.executor.cores=1"));
    command.addAll(List.of("--conf", "spark.executor.extraJavaOptions=" + jvmOptions));
    command.addAll(
        List.of("--class", ClusterJob.class.getName(), applicationJar(), folder.toString()));
    ProcessBuilder builder = new ProcessBuilder(command).directory(home.toFile());
    builder
        .environment()
        .putAll(Map.of("SPARK_HOME", home.toString(), "SPARK_SCALA_VERSION", "2.13"));
    Process driver = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      boolean succeeded = driver.waitFor(5, TimeUnit.MINUTES) && driver.exitValue() == 0;
      assertThat(succeeded).as(Files.readString(log).replaceAll(".* INFO .*\n", "")).isTrue();
    } finally {
      driver.descendants().forEach(ProcessHandle::destroyForcibly);
      driver.destroyForcibly();
    }
    Properties findings = new Properties();
    findings.load(new StringReader(Files.readString(folder.resolve("findings"))));
    return findings;
  }

  /** A Spark installation made of this run's libraries, with nothing of spark-xla in it. */
  private Path sparkHome() throws IOException {
    Path home = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "spark");
    Path jars = Files.createDirectory(home.resolve("jars"));
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, 0)) {
      Path jar = Path.of(entry);
      String name = jar.getFileName().toString();
      if (name.endsWith(".jar")
          && !name.startsWith("spark-xla")
          && !Files.exists(jars.resolve(name))) {
        Files.createSymbolicLink(jars.resolve(name), jar);
      }
    }
    return home;
  }

  private String applicationJar() throws IOException {
    Path jar = folder.resolve("job.jar");
    String entry = ClusterJob.class.getName().replace('.', '/') + ".class";
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar));
        InputStream in = ClusterJob.class.getResourceAsStream("/" + entry)) {
      out.putNextEntry(new JarEntry(entry));
      in.transferTo(out);
    }
    return jar.toString();
  }
}
