package io.sparkxla.spark.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A false mismatch would go unnoticed elsewhere, since Hadoop then reads the range itself. */
class SpanChecksumsTest {
  private static final int HEADER_BYTES = 8;

  @ParameterizedTest
  @ValueSource(ints = {1, 511, 512, 513, 1024, 20_000})
  void acceptsHadoopsChecksumsAndNoChangedByte(int length, @TempDir Path folder)
      throws IOException {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    byte[] stored = hadoopChecksums(bytes, folder);

    assertThat(match(bytes, stored)).isTrue();
    for (byte[] damaged : new byte[][] {bytes, stored}) {
      for (int at = 0; at < damaged.length; at++) {
        damaged[at]++;
        assertThat(match(bytes, stored)).as("byte %d", at).isFalse();
        damaged[at]--;
      }
    }
  }

  private static boolean match(byte[] bytes, byte[] stored) {
    return SpanChecksums.match(ByteBuffer.wrap(bytes), ByteBuffer.wrap(stored));
  }

  private static byte[] hadoopChecksums(byte[] bytes, Path folder) throws IOException {
    var file = new org.apache.hadoop.fs.Path(folder.resolve("data").toUri());
    try (OutputStream out = FileSystem.getLocal(new Configuration()).create(file)) {
      out.write(bytes);
    }
    byte[] checksums = Files.readAllBytes(folder.resolve(".data.crc"));
    return Arrays.copyOfRange(checksums, HEADER_BYTES, checksums.length);
  }
}
