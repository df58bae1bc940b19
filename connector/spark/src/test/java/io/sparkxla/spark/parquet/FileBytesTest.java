package io.sparkxla.spark.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileBytesTest {
  private static final int COLUMNS = 60;
  private static final AtomicInteger SEEKS = new AtomicInteger();

  /** Stands for an object store, where each seek is a new request. */
  public static final class Store extends RawLocalFileSystem {
    @Override
    public FSDataInputStream open(org.apache.hadoop.fs.Path file, int bufferSize)
        throws IOException {
      return new FSDataInputStream(super.open(file, bufferSize).getWrappedStream()) {
        @Override
        public void seek(long position) throws IOException {
          SEEKS.incrementAndGet();
          super.seek(position);
        }
      };
    }
  }

  @Test
  void neighbouringColumnsTakeOneRequestInAnyOrder(@TempDir Path folder) {
    SparkSession session = Scans.newSession();
    Path path = folder.resolve("table");
    Dataset<Row> table =
        session
            .range(0, 3000, 1, 1)
            .selectExpr(
                IntStream.range(0, COLUMNS)
                    .mapToObj(i -> "rand(%d) as c%d".formatted(i, i))
                    .toArray(String[]::new));
    table.write().parquet(path.toString());
    session.conf().set("fs.file.impl", Store.class.getName());
    session.conf().set("fs.file.impl.disable.cache", true);

    StructField[] fields = table.schema().fields().clone();
    Collections.shuffle(Arrays.asList(fields), new Random(1));

    Dataset<Row> direct =
        Scans.assertSameRows(session, new StructType(fields), path, all -> all.drop("c20", "c41"));

    SEEKS.set(0);
    assertThat(Scans.directRows(direct, "c0")).isEqualTo(3000);
    assertThat(SEEKS.get()).as("the footer, and three runs of columns").isBetween(3, 6);
  }
}
