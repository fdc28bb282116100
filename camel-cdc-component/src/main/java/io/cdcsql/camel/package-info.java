/** The Camel components {@code cdcsql} and {@code cdcsql-control}, and what a route author imports to use them. */
@NullMarked
package io.cdcsql.camel;

import org.jspecify.annotations.NullMarked;
