/** What Spring Boot loads in place of a starter. Nothing else refers to this package. */
@NullMarked
package io.cdcsql.camel.springboot;

import org.jspecify.annotations.NullMarked;
