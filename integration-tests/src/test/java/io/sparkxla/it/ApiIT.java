package io.sparkxla.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparkxla.runtime.Internal;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code api.txt} names the API types and, indented, what users may call on each. */
class ApiIT {
  private static final Pattern OUR_TYPE = Pattern.compile("io\\.sparkxla\\.[\\w.$]+");
  private static final Set<String> IMPLIED =
      Set.of("equals", "hashCode", "toString", "values", "valueOf");

  private final List<String> listed;
  private final List<String> types;

  ApiIT() throws IOException {
    try (InputStream file = ApiIT.class.getResourceAsStream("/api.txt")) {
      listed = new String(file.readAllBytes(), UTF_8).lines().toList();
    }
    types = listed.stream().filter(line -> !line.startsWith(" ")).toList();
  }

  @Test
  void publicMembersAreThoseListed() throws Exception {
    List<String> found = new ArrayList<>();
    for (String type : types) {
      found.add(type);
      signatures(type)
          .map(
              signature ->
                  "  " + signature.replaceAll("\\w+\\.(?!\\.)|\\b(public|final|synchronized) ", ""))
          .sorted()
          .forEach(found::add);
    }
    Files.write(Path.of("target", "api.txt"), found);

    assertThat(found)
        .as("Mark a new member @Internal, or document the change and take over target/api.txt")
        .containsExactlyElementsOf(listed);
  }

  @Test
  void noneTakesOrGivesAnInternalType() throws Exception {
    for (String type : types) {
      assertThat(
              signatures(type)
                  .flatMap(signature -> OUR_TYPE.matcher(signature).results())
                  .map(MatchResult::group)
                  .map(name -> name.replace("...", "")))
          .as(type)
          .isSubsetOf(types);
    }
  }

  /** Without the declaring class before a member's name. */
  private static Stream<String> signatures(String name) throws ClassNotFoundException {
    Class<?> type = Class.forName(name, /* initialize= */ false, ApiIT.class.getClassLoader());
    Stream<String> fields =
        Stream.of(type.getDeclaredFields()).filter(ApiIT::isApi).map(Field::toGenericString);
    Stream<String> calls =
        Stream.<Executable>concat(
                Stream.of(type.getDeclaredConstructors()), Stream.of(type.getDeclaredMethods()))
            .filter(ApiIT::isApi)
            .map(Executable::toGenericString);
    return Stream.concat(fields, calls).map(signature -> signature.replace(" " + name + ".", " "));
  }

  private static <M extends AccessibleObject & Member> boolean isApi(M member) {
    return Modifier.isPublic(member.getModifiers())
        && !member.isSynthetic()
        && !member.isAnnotationPresent(Internal.class)
        && !IMPLIED.contains(member.getName());
  }
}
