/** A stand-in for camel-karaf, with just enough of it to run the Blueprint example. Not for production. */
@NullMarked
package io.cdcsql.examples.karaf;

import org.jspecify.annotations.NullMarked;
