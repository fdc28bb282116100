package io.cdcsql.camel.json;

import io.cdcsql.model.Change;
import java.math.BigDecimal;
import java.text.Normalizer;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.camel.Message;
import org.apache.camel.util.json.Jsoner;
import org.jspecify.annotations.Nullable;

/**
 * The key that chooses a change's partition. It must be the same for any two keys that the source takes for one; being
 * the same for a few more does no harm. Changing it would move rows to other partitions, out of their order.
 */
final class RecordKey {
    /** camel-kafka reads one of the last two, depending on its version. */
    private static final List<String> HEADERS = List.of(CdcSqlJsonDataFormat.KEY, "kafka.KEY", "CamelKafkaKey");

    /** Accents, and what older collations give no weight: controls, symbols and all beyond the basic plane. */
    private static final Pattern IGNORABLE =
            Pattern.compile("[^ -~\\p{Lu}\\p{Ll}\\p{Lo}\\p{Nd}]|[\\x{10000}-\\x{10FFFF}]");

    private static final int KATAKANA_TO_HIRAGANA = 'ぁ' - 'ァ';

    private RecordKey() {}

    static void set(Message message, Change change) {
        List<@Nullable String> parts = new ArrayList<>();
        parts.add(change.table().qualified());
        change.key().values().forEach(value -> parts.add(value == null ? null : text(value)));
        String key = Jsoner.serialize(parts);
        HEADERS.forEach(header -> message.setHeader(header, key));
    }

    /** Always text, so that a key stays the same when its column is widened. */
    private static String text(Object value) {
        if (value instanceof String text) {
            return fold(text);
        } else if (value instanceof byte[] bytes) {
            return withoutTrailingZeros(bytes);
        } else if (value instanceof OffsetDateTime time) {
            return time.toInstant().toString();
        } else if (value instanceof BigDecimal number) {
            return number.stripTrailingZeros().toPlainString();
        } else if (value instanceof Float || value instanceof Double) {
            // The decimal digits depend on the JDK. Adding zero makes a negative zero positive.
            return Double.toHexString(((Number) value).doubleValue() + 0.0);
        }
        return value.toString();
    }

    private static String withoutTrailingZeros(byte[] bytes) {
        int length = bytes.length;
        while (length > 0 && bytes[length - 1] == 0) {
            length--;
        }
        return HexFormat.of().formatHex(bytes, 0, length);
    }

    private static String fold(String text) {
        // Lower case first, because only the small sharp s becomes SS.
        String upper = Normalizer.normalize(text, Normalizer.Form.NFKD)
                .toLowerCase(Locale.ROOT)
                .toUpperCase(Locale.ROOT);
        StringBuilder folded = new StringBuilder();
        IGNORABLE.matcher(upper).replaceAll("").chars().forEach(c -> folded.append(base((char) c)));
        return folded.toString().stripTrailing();
    }

    /** For letters that a collation can take for others, although Unicode does not decompose them. */
    private static String base(char letter) {
        return switch (letter) {
            case 'Æ' -> "AE";
            case 'Œ' -> "OE";
            case 'Þ' -> "TH";
            case 'Ð', 'Đ' -> "D";
            case 'Ħ' -> "H";
            case 'Ł' -> "L";
            case 'Ø' -> "O";
            case 'Ŧ' -> "T";
            default -> Character.toString(letter >= 'ァ' && letter <= 'ヶ' ? letter + KATAKANA_TO_HIRAGANA : letter);
        };
    }
}
