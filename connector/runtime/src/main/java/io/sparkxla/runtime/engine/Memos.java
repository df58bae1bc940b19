package io.sparkxla.runtime.engine;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Heap values that are each made once, of which the most recently used are kept. Thread-safe. */
final class Memos {
  private static final int MAX_MEMOS = 4096;

  private final Map<Object, Memo> memos = new LinkedHashMap<>(16, 0.75f, /* accessOrder= */ true);

  <T> T get(Class<T> type, Object key, Supplier<T> maker) {
    return type.cast(find(List.of(type, key)).get(maker));
  }

  private synchronized Memo find(Object key) {
    Memo memo = memos.computeIfAbsent(key, unused -> new Memo());
    if (memos.size() > MAX_MEMOS) {
      memos.remove(memos.keySet().iterator().next());
    }
    return memo;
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
