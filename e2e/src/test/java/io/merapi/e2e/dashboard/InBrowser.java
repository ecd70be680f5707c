package io.merapi.e2e.dashboard;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** A test or its constructor may take a {@link Browser}. The tests of a class share one, which is reset after each. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(InBrowser.Extension.class)
public @interface InBrowser {
    /** JUnit closes the browser with the store of the test class. */
    final class Extension implements ParameterResolver, AfterEachCallback {
        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == Browser.class;
        }

        @Override
        public Browser resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return storeOfClass(context).computeIfAbsent(Browser.class, _ -> new Browser(), Browser.class);
        }

        @Override
        public void afterEach(ExtensionContext context) {
            Browser browser = storeOfClass(context).get(Browser.class, Browser.class);
            if (browser != null) {
                browser.reset();
            }
        }

        private static ExtensionContext.Store storeOfClass(ExtensionContext context) {
            return context.getTestMethod().isPresent()
                    ? storeOfClass(context.getParent().orElseThrow())
                    : context.getStore(ExtensionContext.Namespace.create(InBrowser.class));
        }
    }
}
