package io.sparkxla.runtime.engine;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Remembers the few values used last. Thread-safe. */
public final class Recent<K, V> {
  private final int limit;
  private final Map<K, V> values = new LinkedHashMap<>(16, 0.75f, /* accessOrder= */ true);

  public Recent(int limit) {
    this.limit = limit;
  }

  public synchronized Optional<V> get(K key) {
    return Optional.ofNullable(values.get(key));
  }

  /** The maker runs under this one's lock, so it should be quick. */
  synchronized V getOrPut(K key, Supplier<V> maker) {
    V value = get(key).orElseGet(maker);
    put(key, value);
    return value;
  }

  public synchronized void put(K key, V value) {
    values.put(key, value);
    if (values.size() > limit) {
      values.remove(values.keySet().iterator().next());
    }
  }
}
