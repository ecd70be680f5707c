@NullMarked
package io.merapi.client.protobuf;

import org.jspecify.annotations.NullMarked;
