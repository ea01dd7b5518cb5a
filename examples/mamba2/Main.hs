-- Feeds one head an impulse, and prints its response, which halves at each step.
import Control.Monad (forM_, when)
import Foreign
import Foreign.C

foreign import ccall "step_one_head"
  step :: CInt -> CInt -> Ptr Word8 -> Float -> Float -> Ptr Word8 -> Ptr Word8 -> Ptr Float -> Ptr Float -> IO CInt
foreign import ccall "mamba2_last_error" lastError :: IO CString

one :: Word8
one = 0x38 -- in e4m3

main :: IO ()
main = withArray (replicate 4 one) $ \ones -> withArray (replicate 4 0) $ \state -> alloca $ \y ->
  forM_ [one, 0, 0, 0] $ \input -> with input $ \x -> do
    status <- step 1 4 x 1 (log 0.5) ones ones state y
    when (status /= 0) $ lastError >>= peekCString >>= fail
    peek y >>= print
