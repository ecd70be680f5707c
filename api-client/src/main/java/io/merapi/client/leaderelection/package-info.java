@NullMarked
package io.merapi.client.leaderelection;

import org.jspecify.annotations.NullMarked;
