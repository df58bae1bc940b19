package io.sparkxla.runtime.engine;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads named text values. Names and enumerated values are case-insensitive. */
final class Options {
  private final Map<String, @Nullable String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final String noun;
  private final String prefix;

  /** Names may have the prefix or not. Refuses one that is unknown, or that is given twice. */
  Options(String noun, String prefix, List<String> known, Map<String, String> given) {
    this.noun = noun;
    this.prefix = prefix;
    given.forEach(
        (written, value) -> {
          String name = hasPrefix(written, prefix) ? written.substring(prefix.length()) : written;
          if (known.stream().noneMatch(name::equalsIgnoreCase)) {
            throw new IllegalArgumentException(
                "Unknown %s '%s%s'. The known ones are: %s"
                    .formatted(noun, prefix, name, String.join(", ", known)));
          }
          if (values.containsKey(name)) {
            throw new IllegalArgumentException(
                "The %s '%s%s' is given twice".formatted(noun, prefix, name));
          }
          if (value == null || value.isBlank()) {
            throw new IllegalArgumentException(
                "The %s '%s%s' has no value".formatted(noun, prefix, name));
          }
          values.put(name, value);
        });
  }

  static boolean hasPrefix(String name, String prefix) {
    return name.regionMatches(/* ignoreCase= */ true, 0, prefix, 0, prefix.length());
  }

  Optional<String> text(String name) {
    return Optional.ofNullable(values.get(name));
  }

  /** The comma-separated parts of a value; none when it is absent. */
  List<String> list(String name) {
    return text(name).stream()
        .flatMap(value -> Arrays.stream(value.split(",", -1)))
        .map(String::strip)
        .toList();
  }

  <T> Optional<T> number(
      String name, String expected, Function<String, T> parser, Predicate<T> valid) {
    try {
      Optional<T> number = text(name).map(String::strip).map(parser);
      if (number.isPresent() && !valid.test(number.get())) {
        throw invalid(name, expected);
      }
      return number;
    } catch (NumberFormatException e) {
      throw invalid(name, expected);
    }
  }

  /** One of {@code cases}, of which the first is the default. */
  String oneOf(String name, List<String> cases) {
    String value = text(name).orElse(cases.get(0)).strip();
    return cases.stream()
        .filter(value::equalsIgnoreCase)
        .findFirst()
        .orElseThrow(() -> invalid(name, "one of " + String.join(", ", cases)));
  }

  <E extends Enum<E>> E choice(String name, E absent) {
    if (text(name).isEmpty()) {
      return absent;
    }
    E[] constants = absent.getDeclaringClass().getEnumConstants();
    List<String> cases = Arrays.stream(constants).map(Options::spelling).toList();
    return constants[cases.indexOf(oneOf(name, cases))];
  }

  boolean flag(String name, boolean absent) {
    return Boolean.parseBoolean(oneOf(name, List.of("" + absent, "" + !absent)));
  }

  IllegalArgumentException invalid(String name, String expected) {
    return new IllegalArgumentException(
        "The %s '%s%s' must be %s, but is '%s'"
            .formatted(noun, prefix, name, expected, values.get(name)));
  }

  /** How users write a constant: {@code IF_NEEDED} as {@code ifNeeded}. */
  private static String spelling(Enum<?> constant) {
    String[] words = constant.name().toLowerCase(Locale.ROOT).split("_", -1);
    return words[0]
        + Arrays.stream(words)
            .skip(1)
            .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
            .collect(Collectors.joining());
  }
}
