/** The examples behind {@code mvn -q -Pdemo}. Begin with {@link io.cdcsql.demo.CategoryRoute}. */
@NullMarked
package io.cdcsql.demo;

import org.jspecify.annotations.NullMarked;
