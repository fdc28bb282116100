/** The control operations, the load and the merge across tables: from a state to the rows that follow it. */
@NullMarked
package io.cdcsql.flow;

import org.jspecify.annotations.NullMarked;
