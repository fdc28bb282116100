package io.cdcsql;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

class LayeringTest {
    /** Each may depend only on those before it. */
    private static final List<String> LAYERS = List.of("model", "jdbc", "state", "source", "flow", "sink", "camel");

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages(packages(LAYERS));

    @Test
    void aPackageDependsOnlyOnThoseAboveIt() {
        for (int layer = 1; layer < LAYERS.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages(LAYERS.subList(0, layer)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages(LAYERS.subList(layer, LAYERS.size())))
                    .check(PRODUCT);
        }
    }

    @Test
    void onlyTheCamelPackageKnowsCamelSpringAndThePool() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.cdcsql.camel..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.camel..", "org.springframework..", "com.zaxxer..")
                .check(PRODUCT);
    }

    @Test
    void theModelNeedsOnlyTheJdk() {
        noClasses()
                .that()
                .resideInAPackage("io.cdcsql.model")
                .should()
                .dependOnClassesThat()
                .resideOutsideOfPackages("io.cdcsql.model", "java..", "org.jspecify..")
                .check(PRODUCT);
    }

    @Test
    void theModelAndTheFlowSendNoSql() {
        noClasses()
                .that()
                .resideInAnyPackage("io.cdcsql.model", "io.cdcsql.flow")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.sql..", "javax.sql..", "io.cdcsql.jdbc")
                .check(PRODUCT);
    }

    private static String[] packages(List<String> layers) {
        return layers.stream().map(layer -> "io.cdcsql." + layer).toArray(String[]::new);
    }
}
