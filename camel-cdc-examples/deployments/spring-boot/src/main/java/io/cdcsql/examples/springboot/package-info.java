/** The component in a Spring Boot application. */
@NullMarked
package io.cdcsql.examples.springboot;

import org.jspecify.annotations.NullMarked;
