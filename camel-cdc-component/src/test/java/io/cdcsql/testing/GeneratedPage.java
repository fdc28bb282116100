package io.cdcsql.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** A page of the manual that a test writes, so that it cannot fall behind the code. */
public final class GeneratedPage {
    private GeneratedPage() {}

    public static void assertCurrent(String name, String text) throws IOException {
        Path page = Path.of("..", "docs", name);
        if (Boolean.getBoolean("cdcsql.writeDocs")) {
            Files.writeString(page, text);
        }
        assertThat(page)
                .as("%s; to rewrite it, run this test with -Dcdcsql.writeDocs", name)
                .content(StandardCharsets.UTF_8)
                .isEqualToNormalizingNewlines(text);
    }
}
