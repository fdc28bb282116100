package io.cdcsql.replicator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SettingsTest {
    @TempDir
    Path folder;

    @Test
    void readsAFileAsPeopleTypeIt() throws IOException {
        Settings settings = read("\uFEFF# A comment\r\n\r\n Source.URL = jdbc:sqlserver://erp\\test;a=b \r\n"
                + "batch-size=7\nTable.[Order Details] = größe\nsource.password = #a\\b=c");

        assertThat(settings.require("source.url")).isEqualTo("jdbc:sqlserver://erp\\test;a=b");
        assertThat(settings.require("batchSize")).isEqualTo("7");
        assertThat(settings.require("source.password")).isEqualTo("#a\\b=c");
        assertThat(settings.perTable("table.")).isEqualTo(Map.of("[Order Details]", "größe"));
    }

    @Test
    void theEnvironmentOverridesTheSampleFile() {
        Settings settings = new Settings(
                Path.of("replicator.properties"),
                Map.of("CDCSQL_TABLES", "Orders", "CDCSQL_SOFT_DELETE_COLUMN", "gone", "CDCSQL_SOURCE_USERNAME", ""));

        assertThat(settings.require("tables")).isEqualTo("Orders");
        assertThat(settings.require("softDeleteColumn")).isEqualTo("gone");
        assertThat(settings.require("source.username")).isEqualTo("cdc_reader");
    }

    @Test
    void refusesAMisspeltNameByItsLineAndShowsNoValue() {
        assertThatThrownBy(() -> read("tables = t\nsource.password hunter2=="))
                .hasMessageContainingAll("Line 2", "source.password")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void refusesANameThatIsSetTwice() {
        assertThatThrownBy(() -> read("tables = a\nTABLES = b")).hasMessageContaining("tables a second time");
    }

    @Test
    void namesTheVariableOfAMissingSetting() {
        assertThatThrownBy(() -> new Settings(null, Map.of()).require("source.url"))
                .hasMessageContaining("CDCSQL_SOURCE_URL");
    }

    private Settings read(String text) throws IOException {
        return new Settings(Files.writeString(folder.resolve("settings"), text), Map.of());
    }
}
