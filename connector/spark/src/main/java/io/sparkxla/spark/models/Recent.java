package io.sparkxla.spark.models;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Remembers the few values used last. Thread-safe. */
final class Recent<K, V> {
  private final int limit;
  private final Map<K, V> values = new LinkedHashMap<>(16, 0.75f, /* accessOrder= */ true);

  Recent(int limit) {
    this.limit = limit;
  }

  synchronized Optional<V> get(K key) {
    return Optional.ofNullable(values.get(key));
  }

  synchronized void put(K key, V value) {
    values.put(key, value);
    if (values.size() > limit) {
      values.remove(values.keySet().iterator().next());
    }
  }
}
