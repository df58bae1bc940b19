package io.sparkxla.runtime.engine;

import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Heap values that are each made once, of which the most recently used are kept. Thread-safe. */
final class Memos {
  private static final int MAX_MEMOS = 4096;

  private final Recent<Object, Memo> memos = new Recent<>(MAX_MEMOS);

  <T> T get(Class<T> type, Object key, Supplier<T> maker) {
    return type.cast(memos.getOrPut(List.of(type, key), Memo::new).get(maker));
  }

  /** Has a lock of its own, so that a slow maker holds up only those who need its value. */
  private static final class Memo {
    private @Nullable Object value;

    synchronized Object get(Supplier<?> maker) {
      if (value == null) {
        value = maker.get();
      }
      return value;
    }
  }
}
