/** The sample {@code -Dexample=replica}: a copy of three busy tables, measured and validated. */
@NullMarked
package io.cdcsql.demo.replica;

import org.jspecify.annotations.NullMarked;
